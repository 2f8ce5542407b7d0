"""Fill the commands and options of capsctl(1) in from the program's own help.

usage: make_capsctl_page.py CAPSCTL TEMPLATE
"""

import re
import subprocess
import sys
from pathlib import Path


def help_of(*command: str) -> str:
    return subprocess.check_output([sys.argv[1], *command, "--help"], text=True)


def escaped(text: str) -> str:
    return text.replace("-", "\\-")


def entries(text: str) -> list[tuple[str, str]]:
    return re.findall(r"^  (\S.*?)  +(.*)$", text, re.MULTILINE)


def as_list(items: list[tuple[str, str]]) -> str:
    return "".join(f".TP\n.B {escaped(term)}\n{escaped(words)}\n" for term, words in items)


def main() -> None:
    listed = entries(help_of())
    common = [entry for entry in listed if entry[0].startswith("-")]
    commands = ""
    for name, summary in (entry for entry in listed if entry not in common):
        text = help_of(name)
        usage = text.partition("Usage: capsctl ")[2].partition("\n")[0]
        commands += f".SS {escaped(usage)}\n{summary[0].upper()}{summary[1:]}.\n"
        commands += as_list([entry for entry in entries(text) if entry not in common])
    page = Path(sys.argv[2]).read_text()
    print(page.replace("@COMMANDS@\n", commands).replace("@OPTIONS@\n", as_list(common)), end="")


if __name__ == "__main__":
    main()
