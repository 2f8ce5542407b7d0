"""The manual's table of operations."""

from declaring import OPERATIONS

INTRODUCTION = """\
# Operations

Made from `libcaps/operations/` by `generate.py` there.

`caps_call`, `Toolchain::call` and `Toolchain.call` run any operation by name, and give what its
command prints with `--json`. `capsctl COMMAND --help` explains the arguments; one in brackets may
be left out. The daemon refuses those marked `*`.

| operation | command | gives | arguments | served by capsd |
|---|---|---|---|---|
"""


def manual_files() -> dict[str, str]:
    text = INTRODUCTION
    for operation in (operation for operation in OPERATIONS if operation.in_library):
        names = []
        for member in operation.parameters():
            name = f"`{member.json_name}`" + ("\\*" if member.local else "")
            names.append(name if member.required else f"[{name}]")
        cells = (f"`{operation.method}`", f"`{operation.command}`", operation.summary())
        text += f"| {' | '.join(cells)} | {', '.join(names)} | "
        text += "yes |\n" if operation.served else "no |\n"
    return {"docs/operations.md": text}
