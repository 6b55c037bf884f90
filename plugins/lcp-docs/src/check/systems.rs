//! What the standard library has on some systems only. Code for another system is no mistake.

const MODULES: &str = "msvcrt nt winreg winsound _winapi _overlapped _scproxy fcntl grp posix pwd \
    readline resource syslog termios __main__";

/// The modules whose names differ between systems, builds or ways to start Python, each with those
/// names and members. Constants and private names are too many to list.
const NAMES: [(&str, &str); 11] = [
    (
        "asyncio",
        "BaseChildWatcher FastChildWatcher IocpProactor MultiLoopChildWatcher PidfdChildWatcher \
         PipeServer ProactorEventLoop SafeChildWatcher ThreadedChildWatcher \
         AbstractChildWatcher WindowsProactorEventLoopPolicy WindowsSelectorEventLoopPolicy \
         open_unix_connection start_unix_server",
    ),
    (
        "ctypes",
        "COMError CopyComPointer DllCanUnloadNow DllGetClassObject FormatError GetLastError \
         OleDLL WinDLL WinError c_double_complex c_float_complex c_longdouble_complex \
         find_msvcrt get_last_error oledll set_last_error windll",
    ),
    ("errno", ""),
    ("mmap", "madvise"),
    (
        "os",
        "add_dll_directory chflags chown chroot confstr confstr_names copy_file_range ctermid \
         environb eventfd eventfd_read eventfd_write fchdir fchmod fchown fdatasync fork \
         forkpty fpathconf fstatvfs fwalk get_blocking get_handle_inheritable getegid getenvb \
         geteuid getgid getgrouplist getgroups getloadavg getpgid getpgrp getpriority getrandom \
         getresgid getresuid getsid getuid getxattr grantpt initgroups killpg lchflags lchmod \
         lchown listdrives listmounts listvolumes listxattr lockf login_tty major makedev \
         memfd_create minor mkfifo mknod nice openpty pathconf pathconf_names pidfd_open pipe2 \
         plock posix_fadvise posix_fallocate posix_openpt posix_spawn posix_spawnp pread preadv \
         ptsname pwrite pwritev readv register_at_fork removexattr sched_get_priority_max \
         sched_get_priority_min sched_getaffinity sched_getparam sched_getscheduler sched_param \
         sched_rr_get_interval sched_setaffinity sched_setparam sched_setscheduler sched_yield \
         sendfile set_blocking set_handle_inheritable setegid seteuid setgid setgroups setns \
         setpgid setpgrp setpriority setregid setresgid setresuid setreuid setsid setuid \
         setxattr spawnlp spawnlpe spawnvp spawnvpe splice st_birthtime st_birthtime_ns \
         st_blksize st_blocks st_file_attributes st_flags st_gen st_rdev st_reparse_tag statvfs \
         statx statx_result startfile sync sysconf sysconf_names tcgetpgrp tcsetpgrp \
         timerfd_create timerfd_gettime timerfd_gettime_ns timerfd_settime timerfd_settime_ns \
         ttyname uname unlockpt unshare wait wait3 wait4 waitid waitid_result writev",
    ),
    ("select", "devpoll epoll kevent kqueue poll"),
    (
        "signal",
        "ItimerError Sigmasks alarm getitimer pause pidfd_send_signal pthread_kill \
         pthread_sigmask setitimer siginterrupt sigpending sigtimedwait sigwait sigwaitinfo \
         struct_siginfo",
    ),
    (
        "socket",
        "errorTab fromshare ioctl recv_fds recvmsg recvmsg_into send_fds sendmsg sendmsg_afalg \
         sethostname share",
    ),
    ("stat", ""),
    (
        "sys",
        "abiflags dllhandle frozen getandroidapilevel getdlopenflags getobjects \
         gettotalrefcount getwindowsversion last_exc last_traceback last_type last_value ps1 \
         ps2 pypy_version_info real_prefix setdlopenflags tracebacklimit winver",
    ),
    (
        "time",
        "clock_getres clock_gettime clock_gettime_ns clock_settime clock_settime_ns \
         pthread_getcpuclockid tzset",
    ),
];

pub fn is_system_module(module: &str) -> bool {
    MODULES.split(' ').any(|listed| listed == module)
}

/// Tells whether another system may have a name that `module` lacks here.
pub fn may_have(module: &str, name: &str) -> bool {
    NAMES.iter().find(|(listed, _)| *listed == module).is_some_and(|(_, names)| {
        let is_unlisted = name.starts_with('_') || !name.contains(char::is_lowercase);
        names.split(' ').any(|listed| listed == name) || is_unlisted
    })
}
