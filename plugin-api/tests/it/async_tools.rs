use std::future::{pending, poll_fn};
use std::sync::Arc;
use std::task::Poll;

use packhost_plugin_api::{Call, Harness, NoConfig, Pack, Result, Tool};

use crate::empty;

#[test]
fn an_async_tool_is_woken_from_another_thread() {
    async fn fetch(_: &(), _: NoConfig, _: &Call) -> Result<u32> {
        let (sender, receiver) = std::sync::mpsc::channel();
        let mut sender = Some(sender);
        Ok(poll_fn(|context| {
            if let Some(sender) = sender.take() {
                let waker = context.waker().clone();
                std::thread::spawn(move || sender.send(7).map(|()| waker.wake()));
                return Poll::Pending;
            }
            receiver.try_recv().map_or(Poll::Pending, Poll::Ready)
        })
        .await)
    }
    assert_eq!(Harness::start(empty().tool(Tool::new_async("fetch", fetch))).ok("fetch", "{}"), 7);
}

#[test]
fn cancellation_drops_a_waiting_tool() {
    async fn hang(shared: &Arc<()>, _: NoConfig, call: &Call) -> Result<()> {
        let _held = shared.clone();
        call.progress(1, None, "waiting");
        pending().await
    }
    let shared = Arc::new(());
    let state = Arc::downgrade(&shared);
    let pack = Pack::new("test", "1.0.0", move |_: NoConfig, _| Ok(state.upgrade().unwrap()));
    let pack = Harness::start(pack.tool(Tool::new_async("hang", hang)));
    std::thread::scope(|scope| {
        let call = scope.spawn(|| pack.error("hang", "{}"));
        while pack.progress().is_empty() {
            std::thread::yield_now();
        }
        assert_eq!(Arc::strong_count(&shared), 3);
        pack.set_cancelled(true);
        assert!(call.join().unwrap().contains("cancelled"));
    });
    assert_eq!(Arc::strong_count(&shared), 2);
}
