import subprocess
from functools import lru_cache


def _tryAssembler(isaVersion, assemblerPath, asmString, debug=False, *options):
    command = [assemblerPath, "-x", "assembler", "-target", "amdgcn-amdhsa"]
    command += ["-mcpu=gfx%d%d%x" % isaVersion, *options]
    command += ["-mwavefrontsize64", "-"] if isaVersion[0] >= 10 else ["-"]
    done = subprocess.run(
        command, input=asmString.encode(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return done.returncode == 0 and not done.stdout


@lru_cache()
def _initAsmCaps(isa, path):
    return {
        "SupportedISA": _tryAssembler(isa, path, ""),
        "HasMFMA": _tryAssembler(isa, path, "v_mfma_f32_32x32x2bf16 a[0:31], v32, v33, a[0:31]"),
        "HasWave64Compare": _tryAssembler(isa, path, "v_cmp_eq_u32 s[2:3], v0, v1"),
        "IsSilent": _tryAssembler(isa, path, '.warning "noise"'),
    }


class TensileInstructions:
    current = None

    def init(self, isa, assemblerPath):
        TensileInstructions.current = _initAsmCaps(isa, assemblerPath)


class Item:
    @property
    def asmCaps(self):
        return TensileInstructions.current
