from .TensileInstructions import Base, TensileInstructions

globalParameters = {"SupportedISA": [(9, 0, 10), (9, 4, 0), (11, 0, 0)]}


def start(assembler):
    """What an instruction reads for each target."""
    rows = {}
    for isa in [*globalParameters["SupportedISA"], (0, 0, 0)]:
        TensileInstructions().init(isa, assembler)
        rows[isa] = Base.Item().asmCaps
    return rows
