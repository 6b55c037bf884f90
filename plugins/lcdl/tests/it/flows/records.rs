use std::fs;

use super::*;

#[test]
fn a_waiting_run_resumes_after_a_restart_without_its_file() {
    let site = Site::of(json!([gate(), hook("approve", json!("${ .last_output.yes }"))]));
    let restarted = || site.pack_with_run_dir().start();
    let run = restarted().data(RUN, main());
    fs::remove_file(site.path("flows/main.lmeta")).unwrap();
    let run = restarted().data(RUN, answer(&run, json!("Yes.")));
    let run = restarted().data(RUN, answer(&run, gate_output(true)));
    assert_eq!(run["waiting"]["input"], true);

    let elsewhere =
        site.pack_with_run_dir().env("FORGE_LCDL_MCP_FLOW_ALLOWLIST", site.path("runs")).start();
    elsewhere.refusal(RUN, answer(&run, json!("approved")), "path_not_allowed");
    assert_eq!(restarted().data(RUN, answer(&run, json!("approved")))["outputs"], "approved");

    let files: Vec<_> = fs::read_dir(site.path("runs")).unwrap().map(Result::unwrap).collect();
    assert_eq!(files.len(), 1);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&files[0].metadata().unwrap()) & 0o777, 0o600);
}

/// The fixture is a released format: it must resume in every later version, unedited.
#[test]
fn a_record_of_format_1_resumes_and_a_later_format_is_refused() {
    let site = Site::of(json!([]));
    let mut record: Value =
        serde_json::from_str(include_str!("../../records/format-1.json")).unwrap();
    record["flow_path"] = json!(site.path("flows/main.lmeta"));
    let save = |record: &Value| {
        write(site.0.path(), &format!("runs/{}.json", record["run_id"].as_str().unwrap()), record)
    };
    save(&record);
    let lcdl = site.pack_with_run_dir().start();
    let run = lcdl.data(RUN, answer(&record, json!({"subject": "Add a", "body": ""})));
    assert_eq!(
        run["outputs"],
        json!({"approve": true, "findings": [], "commit_message": {"subject": "Add a", "body": ""}})
    );
    assert_eq!(column(&run["steps"], "attempts"), json!([1, 2]));

    record["format_version"] = json!(2);
    save(&record);
    assert_has(
        &lcdl.refusal(STATUS, json!({"run_id": record["run_id"]}), "io_error")["message"],
        "later version",
    );
}

#[test]
fn of_many_answers_at_once_only_one_is_taken() {
    let site = Site::of(json!([gate()]));
    for processes in [
        vec![site.pack().start()],
        vec![site.pack_with_run_dir().start(), site.pack_with_run_dir().start()],
    ] {
        let reply = answer(&processes[0].data(RUN, main()), json!("No."));
        let taken = std::thread::scope(|scope| {
            let calls: Vec<_> = processes
                .iter()
                .cycle()
                .take(8)
                .map(|lcdl| scope.spawn(|| lcdl.call(RUN, &reply)))
                .collect();
            calls
                .into_iter()
                .map(|call| call.join().unwrap())
                .filter(|reply| !reply.is_error())
                .count()
        });
        assert_eq!(taken, 1);
    }
}

#[test]
fn the_newest_twenty_are_listed_and_only_a_run_id_is_looked_up() {
    let site = Site::of(json!([]));
    write(site.0.path(), "runs/other.json", "{}");
    for lcdl in [site.pack().start(), site.pack_with_run_dir().start()] {
        let ids: Vec<_> = (0..22).map(|_| lcdl.data(RUN, main())["run_id"].take()).collect();
        assert_eq!(
            column(&lcdl.data(STATUS, json!({}))["runs"], "run_id"),
            Value::from_iter(ids.into_iter().rev().take(20))
        );
        for run_id in ["other", "../runs/other", &format!("run_{}", "0".repeat(32))] {
            lcdl.refusal(STATUS, json!({"run_id": run_id}), "unknown_run");
        }
    }
}

#[test]
fn memory_drops_ended_runs_before_waiting_ones() {
    let site = Site::of(json!([]));
    site.write("waits.lmeta", flow(json!([gate()])));
    let lcdl = site.pack().start();
    let (waiting, ended) =
        (lcdl.data(RUN, json!({"flow_path": "waits.lmeta"})), lcdl.data(RUN, main()));
    (0..1000).for_each(|_| drop(lcdl.data(RUN, main())));
    lcdl.refusal(STATUS, json!({"run_id": ended["run_id"]}), "unknown_run");
    assert_eq!(lcdl.data(RUN, answer(&waiting, gate_output(true)))["status"], "completed");
}

#[test]
fn nothing_runs_if_the_run_folder_is_unusable() {
    let site = Site::of(json!([gate()]));
    write(site.0.path(), "runs", "a file");
    assert_has(
        &site.pack_with_run_dir().start().refusal(RUN, main(), "io_error")["message"],
        "FORGE_LCDL_MCP_RUN_DIR",
    );
}
