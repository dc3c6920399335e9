"""Which system calls a notebook's process may make.

All others fail with "Operation not permitted".
"""

import ctypes
import errno
import fcntl
import mmap
import os
import socket
import struct
import tempfile
import termios

from jeton.sandbox.linux import call, drop_capabilities

_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
_CLONE_THREAD = 0x10000
_PR_SET_NAME = 15

# Landlock decides which paths the file calls reach. Absent on purpose: sockets, new processes,
# signals, chmod, chown, utime, links, locks, fallocate, memfd and any change of limits.
_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    ftruncate fsync fdatasync
    brk munmap mremap mprotect madvise membarrier
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer pause
    clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep getrusage
    getpid getppid gettid getuid geteuid getgid getegid getrlimit uname sysinfo getrandom
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom getsockname shutdown
"""
_FCNTL = [fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC]
_IOCTL = [termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX, termios.FIONREAD]


def compile_filter() -> bytes:
    """Return the allow-list as a program for the kernel. It is compiled once, for all children."""
    import pyseccomp as lib

    rules = lib.SyscallFilter(lib.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object) -> None:
        if lib.resolve_syscall(lib.Arch.NATIVE, name) >= 0:
            rules.add_rule(lib.ALLOW, name, *conditions)

    for name in _ALLOWED.split():
        allow(name)
    # Opening to read with O_TRUNC empties a file, and Landlock sees it only from Linux 6.2.
    for name, flags in [("open", 1), ("openat", 2)]:
        for mask, value in [
            (os.O_TRUNC, 0),
            (os.O_ACCMODE, os.O_WRONLY),
            (os.O_ACCMODE, os.O_RDWR),
        ]:
            allow(name, lib.Arg(flags, lib.MASKED_EQ, mask, value))
    for name, commands in [("fcntl", _FCNTL), ("ioctl", _IOCTL)]:
        for command in commands:
            allow(name, lib.Arg(1, lib.EQ, command))
    # Shared pages outlive their mapping, so they would escape the limits on memory and disk.
    allow("mmap", lib.Arg(3, lib.MASKED_EQ, mmap.MAP_SHARED, 0))
    allow("clone", lib.Arg(0, lib.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    allow("prctl", lib.Arg(0, lib.EQ, _PR_SET_NAME))
    allow("prlimit64", lib.Arg(0, lib.EQ, 0), lib.Arg(2, lib.EQ, 0))
    # asyncio needs a pair. Only of streams: a datagram socket can send to any address.
    stream = lib.Arg(1, lib.MASKED_EQ, 0xF, socket.SOCK_STREAM)
    allow("socketpair", lib.Arg(0, lib.EQ, socket.AF_UNIX), stream)
    # A filter cannot read clone3's flags. This answer makes the C library fall back on clone.
    rules.add_rule(lib.ERRNO(errno.ENOSYS), "clone3")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def restrict(program: bytes) -> None:
    """Let this process make only the calls that `program` allows, and none with root's powers."""
    drop_capabilities()
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    call("prctl", _PR_SET_SECCOMP, _MODE_FILTER, header, 0, 0)
