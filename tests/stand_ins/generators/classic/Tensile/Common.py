import subprocess

globalParameters = {"AssemblerPath": None, "SupportedISA": [(9, 0, 10), (9, 4, 0), (11, 0, 0)]}


def tryAssembler(isaVersion, asmString, debug=False, *options):
    command = [globalParameters["AssemblerPath"], "-x", "assembler", "-target", "amdgcn-amdhsa"]
    command += ["-mcpu=gfx%d%d%x" % isaVersion, *options]
    command += ["-mwavefrontsize64", "-"] if isaVersion[0] >= 10 else ["-"]
    done = subprocess.run(
        command, input=asmString.encode(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return done.returncode == 0 and not done.stdout


def GetAsmCaps(isa):
    """The catalogue has no probe for the last two, and the last draws a warning."""
    return {
        "SupportedISA": tryAssembler(isa, ""),
        "HasMFMA": tryAssembler(isa, "v_mfma_f32_32x32x2bf16 a[0:31], v32, v33, a[0:31]"),
        "HasWave64Compare": tryAssembler(isa, "v_cmp_eq_u32 s[2:3], v0, v1"),
        "IsSilent": tryAssembler(isa, '.warning "noise"'),
    }


def start(assembler):
    globalParameters["AssemblerPath"] = assembler
    return {isa: GetAsmCaps(isa) for isa in [*globalParameters["SupportedISA"], (0, 0, 0)]}
