//! The modules that a build of CPython may hold in the interpreter itself, with no file.

const USUAL: &str = "array atexit binascii builtins cmath errno faulthandler gc itertools \
    marshal math mmap pyexpat select sys time unicodedata zlib _abc _ast _asyncio _bisect _blake2 \
    _codecs _collections _contextvars _csv _datetime _elementtree _frozen_importlib \
    _frozen_importlib_external _functools _heapq _imp _io _json _locale _md5 _opcode _operator \
    _pickle _random _sha1 _sha2 _sha256 _sha3 _sha512 _signal _socket _sre _stat _statistics \
    _string _struct _suggestions _symtable _sysconfig _thread _tokenize _tracemalloc _types \
    _typing _warnings _weakref";
const USUAL_HERE: &str = if cfg!(windows) {
    "nt msvcrt winreg _winapi _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr \
     _codecs_tw _lsprof _multibytecodec"
} else {
    "posix pwd grp fcntl syslog _posixsubprocess"
};
/// Files elsewhere, and absent where a library was missing when Python was built.
const LINKED_STATICALLY: &str = "audioop readline resource termios _bz2 _codecs_cn _codecs_hk \
    _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw _ctypes _curses _curses_panel _dbm _decimal \
    _hashlib _hmac _interpchannels _interpqueues _interpreters _lsprof _lzma _multibytecodec \
    _multiprocessing _posixshmem _queue _sqlite3 _ssl _tkinter _uuid _zoneinfo _zstd";

/// `is_static` tells whether this build links its extension modules in, as those of uv do.
pub fn is_built_in(name: &str, is_static: impl FnOnce() -> bool) -> bool {
    let is_in = |list: &str| list.split(' ').any(|known| known == name);
    is_in(USUAL) || is_in(USUAL_HERE) || is_in(LINKED_STATICALLY) && is_static()
}
