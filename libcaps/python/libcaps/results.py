"""The type of each result. At run time they are plain dicts.

Written by libcaps/operations/generate.py; do not edit.
"""

# flake8: noqa: E501

from typing import Literal, Optional, TypedDict, Union


_ToolchainAlways = TypedDict("_ToolchainAlways", {
    "id": str,
    "kind": Literal["comgr", "libLLVM", "clang", "llvm-mc", "snapshot"],
    "path": str,
    "version": str,
})
_ToolchainOmitted = TypedDict("_ToolchainOmitted", {
    "launcher": str,
}, total=False)


class Toolchain(_ToolchainAlways, _ToolchainOmitted):
    pass


FromToolchain = TypedDict("FromToolchain", {
    "toolchain": Toolchain,
})


Failure = TypedDict("Failure", {
    "status": Literal["BadInput", "Absent", "NoToolchain", "UnsupportedTarget", "ToolchainFailed", "Timeout", "ToolchainChanged", "NotKnown", "NoDevice", "SystemError"],
    "message": str,
})


_ShortfallsAlways = TypedDict("_ShortfallsAlways", {
})
_ShortfallsOmitted = TypedDict("_ShortfallsOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class Shortfalls(_ShortfallsAlways, _ShortfallsOmitted):
    pass


_SourcePlaceAlways = TypedDict("_SourcePlaceAlways", {
    "line": Optional[int],
    "text": Optional[str],
})
_SourcePlaceOmitted = TypedDict("_SourcePlaceOmitted", {
    "file": str,
}, total=False)


class SourcePlace(_SourcePlaceAlways, _SourcePlaceOmitted):
    pass


SetAside = TypedDict("SetAside", {
    "what": str,
    "line": int,
    "lines": int,
})


_DiagnosticAlways = TypedDict("_DiagnosticAlways", {
    "line": Optional[int],
    "text": Optional[str],
    "severity": Literal["error", "warning"],
    "message": str,
})
_DiagnosticOmitted = TypedDict("_DiagnosticOmitted", {
    "file": str,
}, total=False)


class Diagnostic(_DiagnosticAlways, _DiagnosticOmitted):
    pass


_EncodingAlways = TypedDict("_EncodingAlways", {
    "line": int,
    "text": str,
    "bytes": str,
})
_EncodingOmitted = TypedDict("_EncodingOmitted", {
    "file": str,
    "disassembly": str,
    "survives": Optional[bool],
    "problem": str,
}, total=False)


class Encoding(_EncodingAlways, _EncodingOmitted):
    pass


_VerdictAlways = TypedDict("_VerdictAlways", {
    "source": str,
    "accepted": Optional[bool],
    "diagnostics": list[Diagnostic],
})
_VerdictOmitted = TypedDict("_VerdictOmitted", {
    "encodings": list[Encoding],
    "setAside": list[SetAside],
    "error": str,
}, total=False)


class Verdict(_VerdictAlways, _VerdictOmitted):
    pass


_AssembleResultAlways = TypedDict("_AssembleResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, list[Verdict]],
})
_AssembleResultOmitted = TypedDict("_AssembleResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class AssembleResult(_AssembleResultAlways, _AssembleResultOmitted):
    pass


_ExistenceAlways = TypedDict("_ExistenceAlways", {
    "mnemonic": str,
    "exists": bool,
    "status": Literal["exists", "notOnThisGpu", "noSuchInstruction", "noSuchBuiltin"],
})
_ExistenceOmitted = TypedDict("_ExistenceOmitted", {
    "signature": str,
    "stage": Literal["frontEnd", "backEnd"],
    "needs": str,
    "message": str,
}, total=False)


class Existence(_ExistenceAlways, _ExistenceOmitted):
    pass


_HasResultAlways = TypedDict("_HasResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, list[Existence]],
})
_HasResultOmitted = TypedDict("_HasResultOmitted", {
    "compiler": Toolchain,
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class HasResult(_HasResultAlways, _HasResultOmitted):
    pass


_IsaResultAlways = TypedDict("_IsaResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, list[str]],
    "complete": bool,
})
_IsaResultOmitted = TypedDict("_IsaResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class IsaResult(_IsaResultAlways, _IsaResultOmitted):
    pass


Respelling = TypedDict("Respelling", {
    "line": int,
    "from": str,
    "to": str,
})


_SpellingProblemAlways = TypedDict("_SpellingProblemAlways", {
    "line": Optional[int],
    "text": Optional[str],
    "reason": str,
})
_SpellingProblemOmitted = TypedDict("_SpellingProblemOmitted", {
    "file": str,
}, total=False)


class SpellingProblem(_SpellingProblemAlways, _SpellingProblemOmitted):
    pass


_SpellResultAlways = TypedDict("_SpellResultAlways", {
    "toolchain": Toolchain,
    "target": str,
    "text": str,
    "changes": list[Respelling],
    "problems": list[SpellingProblem],
})
_SpellResultOmitted = TypedDict("_SpellResultOmitted", {
    "setAside": list[SetAside],
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class SpellResult(_SpellResultAlways, _SpellResultOmitted):
    pass


Capabilities = TypedDict("Capabilities", {
    "asmCaps": dict[str, int],
    "archCaps": dict[str, int],
    "regCaps": dict[str, int],
    "asmBugs": dict[str, bool],
    "toolchainCaps": dict[str, int],
    "hardware": dict[str, int],
})


_ShowResultAlways = TypedDict("_ShowResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, Capabilities],
    "bare": dict[str, dict[str, Optional[int]]],
    "notKnown": dict[str, list[str]],
    "derived": dict[str, list[str]],
    "caveats": dict[str, str],
})
_ShowResultOmitted = TypedDict("_ShowResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class ShowResult(_ShowResultAlways, _ShowResultOmitted):
    pass


_GetResultAlways = TypedDict("_GetResultAlways", {
    "toolchain": Toolchain,
    "target": str,
    "key": str,
    "value": int,
})
_GetResultOmitted = TypedDict("_GetResultOmitted", {
    "derived": bool,
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class GetResult(_GetResultAlways, _GetResultOmitted):
    pass


Probe = TypedDict("Probe", {
    "source": str,
    "wave": int,
    "accepted": bool,
    "message": Optional[str],
    "command": str,
})


KeyValue = TypedDict("KeyValue", {
    "key": str,
    "value": Optional[int],
    "meaning": str,
})


_ExplainResultAlways = TypedDict("_ExplainResultAlways", {
    "key": str,
    "value": Optional[int],
    "meaning": str,
    "toolchain": Toolchain,
    "target": str,
    "caveat": Optional[str],
    "source": str,
    "rule": str,
    "probes": list[Probe],
    "command": str,
})
_ExplainResultOmitted = TypedDict("_ExplainResultOmitted", {
    "other": KeyValue,
    "builtin": Existence,
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class ExplainResult(_ExplainResultAlways, _ExplainResultOmitted):
    pass


DroppedTarget = TypedDict("DroppedTarget", {
    "target": str,
    "reason": str,
})


_TargetsResultAlways = TypedDict("_TargetsResultAlways", {
    "targets": list[str],
    "dropped": list[DroppedTarget],
})
_TargetsResultOmitted = TypedDict("_TargetsResultOmitted", {
    "text": str,
    "toolchain": Toolchain,
    "compiler": Toolchain,
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class TargetsResult(_TargetsResultAlways, _TargetsResultOmitted):
    pass


_InstalledToolchainAlways = TypedDict("_InstalledToolchainAlways", {
    "id": str,
    "kind": Literal["comgr", "libLLVM", "clang", "llvm-mc", "snapshot"],
    "path": str,
    "version": str,
    "targets": list[str],
})
_InstalledToolchainOmitted = TypedDict("_InstalledToolchainOmitted", {
    "launcher": str,
}, total=False)


class InstalledToolchain(_InstalledToolchainAlways, _InstalledToolchainOmitted):
    pass


UnusableToolchain = TypedDict("UnusableToolchain", {
    "path": str,
    "reason": str,
})


_ToolchainsResultAlways = TypedDict("_ToolchainsResultAlways", {
    "toolchains": list[InstalledToolchain],
    "unusable": list[UnusableToolchain],
})
_ToolchainsResultOmitted = TypedDict("_ToolchainsResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class ToolchainsResult(_ToolchainsResultAlways, _ToolchainsResultOmitted):
    pass


_ExportResultAlways = TypedDict("_ExportResultAlways", {
    "toolchain": Toolchain,
    "text": str,
})
_ExportResultOmitted = TypedDict("_ExportResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class ExportResult(_ExportResultAlways, _ExportResultOmitted):
    pass


_BuiltinsResultAlways = TypedDict("_BuiltinsResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, list[str]],
    "signatures": dict[str, str],
    "complete": bool,
})
_BuiltinsResultOmitted = TypedDict("_BuiltinsResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class BuiltinsResult(_BuiltinsResultAlways, _BuiltinsResultOmitted):
    pass


CompilerDiagnostic = TypedDict("CompilerDiagnostic", {
    "file": Optional[str],
    "line": Optional[int],
    "severity": Literal["error", "warning", "note"],
    "message": str,
})


_FlagVerdictAlways = TypedDict("_FlagVerdictAlways", {
    "flag": str,
    "status": Optional[Literal["accepted", "ignored", "refused"]],
    "message": Optional[str],
})
_FlagVerdictOmitted = TypedDict("_FlagVerdictOmitted", {
    "error": str,
}, total=False)


class FlagVerdict(_FlagVerdictAlways, _FlagVerdictOmitted):
    pass


_FlagsResultAlways = TypedDict("_FlagsResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, list[FlagVerdict]],
})
_FlagsResultOmitted = TypedDict("_FlagsResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class FlagsResult(_FlagsResultAlways, _FlagsResultOmitted):
    pass


_MacrosResultAlways = TypedDict("_MacrosResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, dict[str, str]],
})
_MacrosResultOmitted = TypedDict("_MacrosResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class MacrosResult(_MacrosResultAlways, _MacrosResultOmitted):
    pass


CompileVerdict = TypedDict("CompileVerdict", {
    "compiles": bool,
    "headers": bool,
    "diagnostics": list[CompilerDiagnostic],
})


_CompileResultAlways = TypedDict("_CompileResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, CompileVerdict],
})
_CompileResultOmitted = TypedDict("_CompileResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class CompileResult(_CompileResultAlways, _CompileResultOmitted):
    pass


_OccupancyResultAlways = TypedDict("_OccupancyResultAlways", {
    "target": str,
    "wave": int,
    "wavesPerSimd": int,
    "workgroups": Optional[int],
    "limitedBy": Literal["hardware", "vgprs", "agprs", "sgprs", "lds", "workgroup"],
    "reachedWavesPerSimd": Optional[int],
})
_OccupancyResultOmitted = TypedDict("_OccupancyResultOmitted", {
    "toolchain": Toolchain,
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class OccupancyResult(_OccupancyResultAlways, _OccupancyResultOmitted):
    pass


MatrixInstruction = TypedDict("MatrixInstruction", {
    "mnemonic": str,
    "m": int,
    "n": int,
    "k": int,
    "blocks": int,
    "aType": str,
    "bType": str,
    "cType": str,
    "dType": str,
    "sparse": bool,
    "scaled": bool,
    "cycles": Optional[int],
    "accumulatorFile": Literal["a", "v"],
    "registerAlignment": int,
    "registers": dict[str, dict[str, int]],
    "examples": dict[str, Optional[str]],
    "example": Optional[str],
})


_MatrixResultAlways = TypedDict("_MatrixResultAlways", {
    "toolchain": Toolchain,
    "targets": dict[str, list[MatrixInstruction]],
})
_MatrixResultOmitted = TypedDict("_MatrixResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class MatrixResult(_MatrixResultAlways, _MatrixResultOmitted):
    pass


AuditDifference = TypedDict("AuditDifference", {
    "target": str,
    "fact": str,
    "ours": Union[str, int, bool, None],
    "theirs": Union[str, int, bool, None],
})


_KnownErrorAlways = TypedDict("_KnownErrorAlways", {
    "of": Literal["llvm", "comgr"],
    "targets": str,
    "facts": str,
    "theirs": Union[str, int, bool, None],
    "reason": str,
    "count": int,
})
_KnownErrorOmitted = TypedDict("_KnownErrorOmitted", {
    "from": str,
    "before": str,
}, total=False)


class KnownError(_KnownErrorAlways, _KnownErrorOmitted):
    pass


DeadProbe = TypedDict("DeadProbe", {
    "key": str,
    "source": str,
})


_AuditResultAlways = TypedDict("_AuditResultAlways", {
    "toolchain": Toolchain,
    "targets": int,
    "same": bool,
    "differences": list[AuditDifference],
    "knownErrors": list[KnownError],
    "staleErrors": list[KnownError],
    "deadProbes": list[DeadProbe],
    "notes": list[str],
})
_AuditResultOmitted = TypedDict("_AuditResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class AuditResult(_AuditResultAlways, _AuditResultOmitted):
    pass


CodeCount = TypedDict("CodeCount", {
    "codeObjects": int,
})


InspectedFile = TypedDict("InspectedFile", {
    "path": str,
    "format": Literal["code object", "bundle", "executable", "library", "object", "archive", "kpack", "aotriton"],
    "bundles": int,
    "compressedBundles": int,
    "targets": dict[str, CodeCount],
    "codeObjectVersions": list[int],
    "bitcode": bool,
    "rocm": Optional[str],
})


_InspectResultAlways = TypedDict("_InspectResultAlways", {
    "targets": dict[str, CodeCount],
    "files": list[InspectedFile],
})
_InspectResultOmitted = TypedDict("_InspectResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class InspectResult(_InspectResultAlways, _InspectResultOmitted):
    pass


LackingFile = TypedDict("LackingFile", {
    "path": str,
    "bundles": int,
    "lacking": int,
    "has": list[str],
    "absentFiles": list[str],
})


Override = TypedDict("Override", {
    "version": str,
    "target": str,
    "reason": str,
})


RunVerdict = TypedDict("RunVerdict", {
    "runs": Optional[bool],
    "targetId": str,
    "name": Optional[str],
    "reasons": list[str],
    "lacking": list[LackingFile],
    "remedies": list[str],
    "notes": list[str],
    "override": Optional[Override],
    "rocm": Optional[str],
})


MissingFile = TypedDict("MissingFile", {
    "name": str,
    "neededBy": str,
})


_RunsResultAlways = TypedDict("_RunsResultAlways", {
    "targets": dict[str, RunVerdict],
    "files": int,
    "missing": list[MissingFile],
})
_RunsResultOmitted = TypedDict("_RunsResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class RunsResult(_RunsResultAlways, _RunsResultOmitted):
    pass


_KernelRowAlways = TypedDict("_KernelRowAlways", {
    "name": str,
    "file": str,
    "target": str,
    "wave": int,
    "vgprs": int,
    "usedVgprs": int,
    "agprs": int,
    "sgprs": int,
    "ldsBytes": int,
    "scratchBytes": int,
    "dynamicStack": bool,
    "vgprSpills": Optional[int],
    "sgprSpills": Optional[int],
    "workgroup": int,
    "cuMode": bool,
    "wavesPerSimd": Optional[int],
    "limitedBy": Optional[str],
})
_KernelRowOmitted = TypedDict("_KernelRowOmitted", {
    "demangled": str,
    "problem": str,
}, total=False)


class KernelRow(_KernelRowAlways, _KernelRowOmitted):
    pass


_KernelsResultAlways = TypedDict("_KernelsResultAlways", {
    "kernels": list[KernelRow],
})
_KernelsResultOmitted = TypedDict("_KernelsResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class KernelsResult(_KernelsResultAlways, _KernelsResultOmitted):
    pass


_DriverAlways = TypedDict("_DriverAlways", {
    "name": str,
    "version": Optional[str],
    "kernel": Optional[str],
})
_DriverOmitted = TypedDict("_DriverOmitted", {
    "drmVersion": str,
}, total=False)


class Driver(_DriverAlways, _DriverOmitted):
    pass


DeviceCache = TypedDict("DeviceCache", {
    "level": int,
    "kind": Literal["data", "instruction"],
    "bytes": int,
    "lineBytes": Optional[int],
    "count": int,
})


NodeDetails = TypedDict("NodeDetails", {
    "name": Optional[str],
    "vramBytes": Optional[int],
    "memoryClockMhz": Optional[int],
    "caches": Optional[list[DeviceCache]],
})


TopologyDetails = TypedDict("TopologyDetails", {
    "nodes": dict[str, NodeDetails],
})


Device = TypedDict("Device", {
    "node": int,
    "target": Optional[str],
    "effectiveTarget": Optional[str],
    "overriddenBy": Optional[str],
    "targetId": Optional[str],
    "name": Optional[str],
    "deviceId": Optional[str],
    "pci": Optional[str],
    "card": int,
    "partitions": int,
    "integrated": Optional[bool],
    "computeUnits": Optional[int],
    "simdsPerCu": Optional[int],
    "xccs": int,
    "waveSize": Optional[int],
    "maxWavesPerSimd": Optional[int],
    "ldsBytes": Optional[int],
    "vramBytes": Optional[int],
    "clockMhz": Optional[int],
    "memoryClockMhz": Optional[int],
    "renderNode": Optional[int],
    "caches": Optional[list[DeviceCache]],
})


HiddenDevice = TypedDict("HiddenDevice", {
    "node": int,
    "target": Optional[str],
    "reason": str,
})


DrmGpu = TypedDict("DrmGpu", {
    "pci": str,
    "deviceId": str,
    "name": Optional[str],
    "drmVersion": Optional[str],
})


_DrmReportAlways = TypedDict("_DrmReportAlways", {
})
_DrmReportOmitted = TypedDict("_DrmReportOmitted", {
    "gpus": list[DrmGpu],
    "unavailable": str,
}, total=False)


class DrmReport(_DrmReportAlways, _DrmReportOmitted):
    pass


RuntimeGpu = TypedDict("RuntimeGpu", {
    "effectiveTarget": str,
    "name": str,
    "computeUnits": int,
    "waveSize": int,
    "pci": str,
})


RuntimeDisagreement = TypedDict("RuntimeDisagreement", {
    "node": Optional[int],
    "fact": str,
    "topology": Union[str, int, bool, None],
    "runtime": Union[str, int, bool, None],
})


_RuntimeReportAlways = TypedDict("_RuntimeReportAlways", {
    "disagreements": list[RuntimeDisagreement],
})
_RuntimeReportOmitted = TypedDict("_RuntimeReportOmitted", {
    "gpus": list[RuntimeGpu],
    "unavailable": str,
}, total=False)


class RuntimeReport(_RuntimeReportAlways, _RuntimeReportOmitted):
    pass


_DevicesResultAlways = TypedDict("_DevicesResultAlways", {
    "driver": Optional[Driver],
    "devices": list[Device],
    "cards": int,
    "hidden": list[HiddenDevice],
    "selectedBy": list[str],
    "reason": Optional[str],
    "otherGpus": list[DrmGpu],
})
_DevicesResultOmitted = TypedDict("_DevicesResultOmitted", {
    "wsl": bool,
    "libdrm": str,
    "runtime": RuntimeReport,
    "text": str,
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class DevicesResult(_DevicesResultAlways, _DevicesResultOmitted):
    pass


_SnapshotEntryAlways = TypedDict("_SnapshotEntryAlways", {
    "asmCaps": dict[str, int],
    "archCaps": dict[str, int],
    "regCaps": dict[str, int],
    "asmBugs": dict[str, bool],
    "toolchainCaps": dict[str, int],
    "hardware": dict[str, int],
})
_SnapshotEntryOmitted = TypedDict("_SnapshotEntryOmitted", {
    "catalogue": int,
    "bare": dict[str, int],
    "absent": list[str],
    "notKnown": list[str],
    "isa": list[str],
    "isaComplete": bool,
    "builtins": list[str],
    "builtinsComplete": bool,
    "macros": dict[str, str],
}, total=False)


class SnapshotEntry(_SnapshotEntryAlways, _SnapshotEntryOmitted):
    pass


SnapshotEntries = TypedDict("SnapshotEntries", {
    "targets": dict[str, SnapshotEntry],
})


_SnapshotToolchainAlways = TypedDict("_SnapshotToolchainAlways", {
    "version": str,
})
_SnapshotToolchainOmitted = TypedDict("_SnapshotToolchainOmitted", {
    "compiler": str,
}, total=False)


class SnapshotToolchain(_SnapshotToolchainAlways, _SnapshotToolchainOmitted):
    pass


SnapshotResult = TypedDict("SnapshotResult", {
    "targets": dict[str, SnapshotEntry],
    "format": Literal["libcaps-snapshot"],
    "version": int,
    "toolchain": SnapshotToolchain,
})


_KeyChangeAlways = TypedDict("_KeyChangeAlways", {
    "target": str,
    "key": str,
    "from": Optional[int],
    "to": Optional[int],
})
_KeyChangeOmitted = TypedDict("_KeyChangeOmitted", {
    "notKnown": bool,
}, total=False)


class KeyChange(_KeyChangeAlways, _KeyChangeOmitted):
    pass


InstructionChanges = TypedDict("InstructionChanges", {
    "target": str,
    "added": list[str],
    "gone": list[str],
})


MacroChange = TypedDict("MacroChange", {
    "target": str,
    "macro": str,
    "from": Optional[str],
    "to": Optional[str],
})


Differences = TypedDict("Differences", {
    "same": bool,
    "targetsAdded": list[str],
    "targetsGone": list[str],
    "changes": list[KeyChange],
    "instructions": list[InstructionChanges],
    "builtins": list[InstructionChanges],
    "macros": list[MacroChange],
})


_DiffResultAlways = TypedDict("_DiffResultAlways", {
    "same": bool,
    "targetsAdded": list[str],
    "targetsGone": list[str],
    "changes": list[KeyChange],
    "instructions": list[InstructionChanges],
    "builtins": list[InstructionChanges],
    "macros": list[MacroChange],
})
_DiffResultOmitted = TypedDict("_DiffResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class DiffResult(_DiffResultAlways, _DiffResultOmitted):
    pass


_CheckResultAlways = TypedDict("_CheckResultAlways", {
    "same": bool,
    "targetsAdded": list[str],
    "targetsGone": list[str],
    "changes": list[KeyChange],
    "instructions": list[InstructionChanges],
    "builtins": list[InstructionChanges],
    "macros": list[MacroChange],
    "toolchain": Toolchain,
    "updated": bool,
})
_CheckResultOmitted = TypedDict("_CheckResultOmitted", {
    "compiler": Toolchain,
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class CheckResult(_CheckResultAlways, _CheckResultOmitted):
    pass


Counters = TypedDict("Counters", {
    "hits": int,
    "misses": int,
    "failures": int,
    "probes": int,
    "workerCalls": int,
    "workerSeconds": float,
})


_CacheStateAlways = TypedDict("_CacheStateAlways", {
    "path": str,
    "bytes": int,
    "limit": int,
    "problems": list[str],
    "notes": list[str],
})
_CacheStateOmitted = TypedDict("_CacheStateOmitted", {
    "answers": int,
    "scopes": int,
}, total=False)


class CacheState(_CacheStateAlways, _CacheStateOmitted):
    pass


ServedToolchain = TypedDict("ServedToolchain", {
    "path": str,
    "fingerprint": str,
})


DaemonStatusResult = TypedDict("DaemonStatusResult", {
    "version": str,
    "catalogue": str,
    "pid": int,
    "workers": int,
    "connections": int,
    "counters": Counters,
    "toolchains": list[ServedToolchain],
    "cache": CacheState,
    "problems": list[str],
})


_StatusResultAlways = TypedDict("_StatusResultAlways", {
    "answeredBy": Literal["daemon", "embedded"],
    "toolchain": Optional[str],
    "socket": Optional[str],
    "counters": Counters,
    "problems": list[str],
    "notes": list[str],
    "cache": Optional[CacheState],
    "daemon": Optional[DaemonStatusResult],
    "daemonFails": bool,
})
_StatusResultOmitted = TypedDict("_StatusResultOmitted", {
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class StatusResult(_StatusResultAlways, _StatusResultOmitted):
    pass


_CacheResultAlways = TypedDict("_CacheResultAlways", {
    "path": str,
    "bytes": int,
    "limit": int,
    "problems": list[str],
    "notes": list[str],
    "counters": Counters,
})
_CacheResultOmitted = TypedDict("_CacheResultOmitted", {
    "answers": int,
    "scopes": int,
    "removed": int,
    "errors": list[Failure],
    "warnings": list[str],
}, total=False)


class CacheResult(_CacheResultAlways, _CacheResultOmitted):
    pass


AskResult = TypedDict("AskResult", {
    "answers": Optional[list[Optional[str]]],
})


_DeviceCountAlways = TypedDict("_DeviceCountAlways", {
    "target": Optional[str],
    "name": Optional[str],
    "deviceId": Optional[str],
    "computeUnits": Optional[int],
    "count": int,
})
_DeviceCountOmitted = TypedDict("_DeviceCountOmitted", {
    "targetId": str,
}, total=False)


class DeviceCount(_DeviceCountAlways, _DeviceCountOmitted):
    pass


_PublishedToolchainAlways = TypedDict("_PublishedToolchainAlways", {
    "id": str,
    "kind": Literal["comgr", "libLLVM", "clang", "llvm-mc", "snapshot"],
    "path": str,
    "version": str,
    "answers": str,
})
_PublishedToolchainOmitted = TypedDict("_PublishedToolchainOmitted", {
    "launcher": str,
    "answersWithIsa": str,
}, total=False)


class PublishedToolchain(_PublishedToolchainAlways, _PublishedToolchainOmitted):
    pass


_HostRecordAlways = TypedDict("_HostRecordAlways", {
    "host": str,
    "published": int,
    "driver": Optional[Driver],
    "devices": list[DeviceCount],
    "answers": Optional[str],
    "toolchains": list[PublishedToolchain],
    "problems": list[str],
})
_HostRecordOmitted = TypedDict("_HostRecordOmitted", {
    "unlistedDevices": list[str],
}, total=False)


class HostRecord(_HostRecordAlways, _HostRecordOmitted):
    pass


_HostAlways = TypedDict("_HostAlways", {
    "host": str,
    "published": int,
    "driver": Optional[Driver],
    "devices": list[DeviceCount],
    "answers": Optional[str],
    "toolchains": list[PublishedToolchain],
    "problems": list[str],
    "age": int,
    "quiet": bool,
})
_HostOmitted = TypedDict("_HostOmitted", {
    "unlistedDevices": list[str],
}, total=False)


class Host(_HostAlways, _HostOmitted):
    pass


HostGroup = TypedDict("HostGroup", {
    "hosts": list[str],
    "differences": Differences,
})


RunGroup = TypedDict("RunGroup", {
    "hosts": list[str],
    "runs": Optional[bool],
    "gpus": list[str],
    "reasons": list[str],
})


FleetRuns = TypedDict("FleetRuns", {
    "groups": list[RunGroup],
    "targets": dict[str, RunVerdict],
    "files": int,
    "missing": list[MissingFile],
})


_FleetResultAlways = TypedDict("_FleetResultAlways", {
    "hosts": list[Host],
})
_FleetResultOmitted = TypedDict("_FleetResultOmitted", {
    "groups": list[HostGroup],
    "same": Optional[bool],
    "runs": FleetRuns,
}, total=False)


class FleetResult(_FleetResultAlways, _FleetResultOmitted):
    pass


HardwareCaps = TypedDict("HardwareCaps", {
    "asmCaps": dict[str, int],
    "archCaps": dict[str, int],
    "regCaps": dict[str, int],
    "asmBugs": dict[str, bool],
    "hardware": dict[str, int],
})
