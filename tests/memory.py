"""The memory of a command together with its children."""

import re
import subprocess
import time
from pathlib import Path


def anonymous_kilobytes(pid):
    try:
        own = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return (int(own[1]) if own else 0) + sum(map(anonymous_kilobytes, children))


def peak_anonymous_megabytes(*command):
    """Sampled, since the kernel's own peak counts the clean pages of mapped files."""
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        peak = max(peak, anonymous_kilobytes(process.pid))
        time.sleep(0.001)
    assert process.returncode == 0
    return peak / 1024
