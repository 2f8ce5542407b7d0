from typing import Any, Literal

# For each wave64 probe, a key of asmCaps that runs it. The key's value is the verdict ("same"), is
# 0 only if the probe is rejected ("any"), or says nothing of it ("other").
PROBES: dict[str, tuple[str, Literal["same", "any", "other"]]]

# These three are members of probes/tensile.json.
PROBED_AS: dict[str, str]
TENSILE_ASM_CAPS: dict[str, dict[str, Any]]
TENSILE_ARCH_CAPS: dict[str, dict[str, bool]]

# Every key of rocisa, as "section.name".
ROCISA_KEYS: list[str]
# Those that gfx942 always has, each with its value if no assembler can change that.
ROCISA_SAMPLE: dict[str, int | None]
