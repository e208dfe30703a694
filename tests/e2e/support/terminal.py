"""Runs `cukit exec` as a person at a terminal would."""

import fcntl
import os
import pty
import struct
import termios

from harness import PROGRAM, Cukit, heed_ctrl_c


def at_terminal(user: Cukit, command: list[str], prompt: bytes = b"", keys: bytes = b"") -> tuple[int, str]:
    """Runs the command on a terminal 132 columns wide, and types the keys once the prompt has appeared."""
    process, terminal = pty.fork()
    if process == 0:
        heed_ctrl_c()
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 40, 132, 0, 0))
        os.chdir(user.folder)
        os.execve(PROGRAM, ["cukit", "exec", "--", *command], user.environment | {"NO_COLOR": "1"})
    shown = b""
    try:
        while piece := os.read(terminal, 4096):
            shown += piece
            if keys and prompt in shown:
                os.write(terminal, keys)
                keys = b""
    except OSError:
        pass  # Linux reports a closed terminal as an error
    os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), shown.decode()
