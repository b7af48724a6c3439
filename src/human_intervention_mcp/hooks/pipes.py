"""Find out, without writing to it, whether a pipe or a socket still has a reader."""

import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt

    _FILE_PIPE_LOCAL_INFORMATION = 24  # ten numbers, of which the ninth is the pipe's state
    _FILE_PIPE_CLOSING_STATE = 4

    def has_lost_reader(descriptor: int) -> bool:
        status, numbers = (ctypes.c_void_p * 2)(), (ctypes.c_ulong * 10)()
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        # For a file or a console this fails, and leaves the numbers at 0.
        ctypes.windll.ntdll.NtQueryInformationFile(
            handle, status, numbers, ctypes.sizeof(numbers), _FILE_PIPE_LOCAL_INFORMATION
        )
        return bool(numbers[8] == _FILE_PIPE_CLOSING_STATE)

else:
    import select

    def has_lost_reader(descriptor: int) -> bool:
        poller = select.poll()
        # Asked for POLLHUP, macOS looks at the direction for reading, which a host may have shut.
        poller.register(descriptor, select.POLLOUT)
        # It also gives POLLNVAL for a terminal or /dev/null.
        return any(found & (select.POLLERR | select.POLLHUP) for _, found in poller.poll(0))
