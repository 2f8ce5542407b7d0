// The results of the common operations, with the members that their JSON has.
// Written by libcaps/operations/generate.py; do not edit.
#pragma once

#include <caps/value.hpp>

// clang-format off
namespace caps::results {

struct Toolchain {
  std::string id;
  std::string kind; // One of comgr, libLLVM, clang, llvm-mc, snapshot.
  std::string path; // The library or program that does the work.
  std::string version;
  std::optional<std::string> launcher; // The hipcc, amdclang or ccache that was named, and runs it.

  template <typename Visit> void for_each_member(Visit visit) {
    visit("id", id);
    visit("kind", kind);
    visit("path", path);
    visit("version", version);
    visit("launcher", launcher);
  }
};

struct Diagnostic {
  std::optional<int64_t> line; // From 1; null where the assembler names no line of the source.
  std::optional<std::string> text;
  std::optional<std::string> file; // The included file that holds the line.
  std::string severity; // One of error, warning.
  std::string message;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("line", line);
    visit("text", text);
    visit("file", file);
    visit("severity", severity);
    visit("message", message);
  }
};

struct Encoding {
  int64_t line{};
  std::string text;
  std::string bytes;
  std::optional<std::string> file; // The included file that holds the line.
  std::optional<std::string> disassembly;
  Answer survives{}; // With `verify`; null where there is no answer.
  std::optional<std::string> problem;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("line", line);
    visit("text", text);
    visit("bytes", bytes);
    visit("file", file);
    visit("disassembly", disassembly);
    visit("survives", survives);
    visit("problem", problem);
  }
};

struct SetAside {
  std::string what;
  int64_t line{}; // The first of them.
  int64_t lines{}; // How many there are, without blank ones.

  template <typename Visit> void for_each_member(Visit visit) {
    visit("what", what);
    visit("line", line);
    visit("lines", lines);
  }
};

struct Verdict {
  std::string source; // The line, or the name of the file.
  Answer accepted{}; // Null where there is no answer; `error` then says why.
  std::vector<Diagnostic> diagnostics;
  std::optional<std::vector<Encoding>> encodings;
  std::optional<std::vector<SetAside>> set_aside; // The lines of a tool's output that were not judged.
  std::optional<std::string> error;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("source", source);
    visit("accepted", accepted);
    visit("diagnostics", diagnostics);
    visit("encodings", encodings);
    visit("setAside", set_aside);
    visit("error", error);
  }
};

struct Failure {
  std::string status; // One of BadInput, Absent, NoToolchain, UnsupportedTarget, ToolchainFailed, Timeout, ToolchainChanged, NotKnown, NoDevice, SystemError.
  std::string message;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("status", status);
    visit("message", message);
  }
};

struct AssembleResult {
  Toolchain toolchain;
  std::map<std::string, std::vector<Verdict>> targets;
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("toolchain", toolchain);
    visit("targets", targets);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct Existence {
  std::string mnemonic; // Or the builtin's name.
  bool exists{};
  std::string status; // One of exists, notOnThisGpu, noSuchInstruction, noSuchBuiltin.
  std::optional<std::string> signature; // A builtin's type.
  std::optional<std::string> stage; // That refused a builtin. One of frontEnd, backEnd.
  std::optional<std::string> needs; // A builtin's target features; a comma is and, and a bar is or.
  std::optional<std::string> message; // Why a builtin was refused.

  template <typename Visit> void for_each_member(Visit visit) {
    visit("mnemonic", mnemonic);
    visit("exists", exists);
    visit("status", status);
    visit("signature", signature);
    visit("stage", stage);
    visit("needs", needs);
    visit("message", message);
  }
};

struct HasResult {
  Toolchain toolchain;
  std::map<std::string, std::vector<Existence>> targets;
  std::optional<Toolchain> compiler; // The compiler, if it was asked as well as the assembler.
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("toolchain", toolchain);
    visit("targets", targets);
    visit("compiler", compiler);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct Respelling {
  int64_t line{};
  std::string from;
  std::string to;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("line", line);
    visit("from", from);
    visit("to", to);
  }
};

struct SpellingProblem {
  std::optional<int64_t> line; // From 1; null where the assembler names no line of the source.
  std::optional<std::string> text;
  std::optional<std::string> file; // The included file that holds the line.
  std::string reason;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("line", line);
    visit("text", text);
    visit("file", file);
    visit("reason", reason);
  }
};

struct SpellResult {
  Toolchain toolchain;
  std::string target;
  std::string text;
  std::vector<Respelling> changes;
  std::vector<SpellingProblem> problems;
  std::optional<std::vector<SetAside>> set_aside; // The lines that were copied unjudged.
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("toolchain", toolchain);
    visit("target", target);
    visit("text", text);
    visit("changes", changes);
    visit("problems", problems);
    visit("setAside", set_aside);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct BuiltinsResult {
  Toolchain toolchain;
  std::map<std::string, std::vector<std::string>> targets;
  std::map<std::string, std::string> signatures; // Of each that matches, whichever targets have it.
  bool complete{}; // False if the compiler does not show its builtins.
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("toolchain", toolchain);
    visit("targets", targets);
    visit("signatures", signatures);
    visit("complete", complete);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct FlagVerdict {
  std::string flag;
  std::optional<std::string> status; // Null where there is no answer; `error` then says why. One of accepted, ignored, refused.
  std::optional<std::string> message; // The compiler's words, a line for each diagnostic.
  std::optional<std::string> error;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("flag", flag);
    visit("status", status);
    visit("message", message);
    visit("error", error);
  }
};

struct FlagsResult {
  Toolchain toolchain;
  std::map<std::string, std::vector<FlagVerdict>> targets;
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("toolchain", toolchain);
    visit("targets", targets);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct MacrosResult {
  Toolchain toolchain;
  std::map<std::string, std::map<std::string, std::string>> targets;
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("toolchain", toolchain);
    visit("targets", targets);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct CompilerDiagnostic {
  std::optional<std::string> file; // Null, with the line, where the compiler names no place.
  std::optional<int64_t> line;
  std::string severity; // One of error, warning, note.
  std::string message;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("file", file);
    visit("line", line);
    visit("severity", severity);
    visit("message", message);
  }
};

struct CompileVerdict {
  bool compiles{};
  bool headers{}; // Whether ROCm's headers were used.
  std::vector<CompilerDiagnostic> diagnostics;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("compiles", compiles);
    visit("headers", headers);
    visit("diagnostics", diagnostics);
  }
};

struct CompileResult {
  Toolchain toolchain;
  std::map<std::string, CompileVerdict> targets;
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("toolchain", toolchain);
    visit("targets", targets);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct MatrixInstruction {
  std::string mnemonic;
  int64_t m{};
  int64_t n{};
  int64_t k{};
  int64_t blocks{};
  std::string a_type;
  std::string b_type;
  std::string c_type;
  std::string d_type;
  bool sparse{};
  bool scaled{};
  std::optional<int64_t> cycles;
  std::string accumulator_file; // One of a, v.
  int64_t register_alignment{};
  std::map<std::string, std::map<std::string, int64_t>> registers; // By wave size, the registers of each operand.
  std::map<std::string, std::optional<std::string>> examples; // By wave size, a line that the toolchain accepted.
  std::optional<std::string> example; // That for the default wave size.

  template <typename Visit> void for_each_member(Visit visit) {
    visit("mnemonic", mnemonic);
    visit("m", m);
    visit("n", n);
    visit("k", k);
    visit("blocks", blocks);
    visit("aType", a_type);
    visit("bType", b_type);
    visit("cType", c_type);
    visit("dType", d_type);
    visit("sparse", sparse);
    visit("scaled", scaled);
    visit("cycles", cycles);
    visit("accumulatorFile", accumulator_file);
    visit("registerAlignment", register_alignment);
    visit("registers", registers);
    visit("examples", examples);
    visit("example", example);
  }
};

struct MatrixResult {
  Toolchain toolchain;
  std::map<std::string, std::vector<MatrixInstruction>> targets;
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("toolchain", toolchain);
    visit("targets", targets);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct CodeCount {
  int64_t code_objects{};

  template <typename Visit> void for_each_member(Visit visit) {
    visit("codeObjects", code_objects);
  }
};

struct InspectedFile {
  std::string path; // A member of a wheel is WHEEL/MEMBER.
  std::string format; // One of code object, bundle, executable, library, object, archive, kpack, aotriton.
  int64_t bundles{}; // A code object that stands alone counts as one.
  int64_t compressed_bundles{};
  std::map<std::string, CodeCount> targets;
  std::vector<int64_t> code_object_versions;
  bool bitcode{}; // Some of its code is compiled only when it is linked.
  std::optional<std::string> rocm; // The first ROCm that loads the code, such as 6.2; null if nothing in it needs one.

  template <typename Visit> void for_each_member(Visit visit) {
    visit("path", path);
    visit("format", format);
    visit("bundles", bundles);
    visit("compressedBundles", compressed_bundles);
    visit("targets", targets);
    visit("codeObjectVersions", code_object_versions);
    visit("bitcode", bitcode);
    visit("rocm", rocm);
  }
};

struct InspectResult {
  std::map<std::string, CodeCount> targets; // By target id; SPIR-V is amdgcnspirv.
  std::vector<InspectedFile> files; // Those that have device code.
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("targets", targets);
    visit("files", files);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct LackingFile {
  std::string path; // A file, or a set of files that are made one for each target.
  int64_t bundles{};
  int64_t lacking{}; // The bundles with no code that the GPU would load.
  std::vector<std::string> has; // The targets that those have in its place.
  std::vector<std::string> absent_files; // What a kernel folder should hold for the GPU, and does not.

  template <typename Visit> void for_each_member(Visit visit) {
    visit("path", path);
    visit("bundles", bundles);
    visit("lacking", lacking);
    visit("has", has);
    visit("absentFiles", absent_files);
  }
};

struct Override {
  std::string version; // The value for HSA_OVERRIDE_GFX_VERSION.
  std::string target;
  std::string reason;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("version", version);
    visit("target", target);
    visit("reason", reason);
  }
};

struct RunVerdict {
  Answer runs{}; // Null where there is no answer; `reasons` then says why.
  std::string target_id; // What the runtime takes the GPU for, with the features that are known.
  std::optional<std::string> name;
  std::vector<std::string> reasons; // Why the answer is not yes.
  std::vector<LackingFile> lacking; // What the first of the reasons say, as data.
  std::vector<std::string> remedies;
  std::vector<std::string> notes; // What the answer depends on.
  std::optional<Override> override; // Null unless one is advisable.
  std::optional<std::string> rocm; // The first ROCm that loads the code, such as 6.2; null if nothing in it needs one.

  template <typename Visit> void for_each_member(Visit visit) {
    visit("runs", runs);
    visit("targetId", target_id);
    visit("name", name);
    visit("reasons", reasons);
    visit("lacking", lacking);
    visit("remedies", remedies);
    visit("notes", notes);
    visit("override", override);
    visit("rocm", rocm);
  }
};

struct MissingFile {
  std::string name;
  std::string needed_by;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("name", name);
    visit("neededBy", needed_by);
  }
};

struct RunsResult {
  std::map<std::string, RunVerdict> targets; // A GPU of this host is under its chip's name.
  int64_t files{}; // How many have device code.
  std::vector<MissingFile> missing; // Libraries and kernel folders that were not found.
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("targets", targets);
    visit("files", files);
    visit("missing", missing);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct KernelRow {
  std::string name; // As it is in the file.
  std::optional<std::string> demangled;
  std::string file;
  std::string target;
  int64_t wave{};
  int64_t vgprs{}; // Those that a wave is given, by the kernel's descriptor; AGPRs included.
  int64_t used_vgprs{}; // By the metadata, before rounding.
  int64_t agprs{};
  int64_t sgprs{};
  int64_t lds_bytes{}; // Without what a launch adds.
  int64_t scratch_bytes{}; // For each work-item; a minimum with `dynamicStack`.
  bool dynamic_stack{};
  std::optional<int64_t> vgpr_spills; // Null if the file does not say.
  std::optional<int64_t> sgpr_spills;
  int64_t workgroup{}; // The work-items for which the occupancy is given.
  bool cu_mode{};
  std::optional<int64_t> waves_per_simd; // Null if it cannot be told; `problem` then says why.
  std::optional<std::string> limited_by; // One of the limits that `occupancy` names.
  std::optional<std::string> problem;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("name", name);
    visit("demangled", demangled);
    visit("file", file);
    visit("target", target);
    visit("wave", wave);
    visit("vgprs", vgprs);
    visit("usedVgprs", used_vgprs);
    visit("agprs", agprs);
    visit("sgprs", sgprs);
    visit("ldsBytes", lds_bytes);
    visit("scratchBytes", scratch_bytes);
    visit("dynamicStack", dynamic_stack);
    visit("vgprSpills", vgpr_spills);
    visit("sgprSpills", sgpr_spills);
    visit("workgroup", workgroup);
    visit("cuMode", cu_mode);
    visit("wavesPerSimd", waves_per_simd);
    visit("limitedBy", limited_by);
    visit("problem", problem);
  }
};

struct KernelsResult {
  std::vector<KernelRow> kernels;
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("kernels", kernels);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

struct Driver {
  std::string name;
  std::optional<std::string> version;
  std::optional<std::string> kernel;
  std::optional<std::string> drm_version;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("name", name);
    visit("version", version);
    visit("kernel", kernel);
    visit("drmVersion", drm_version);
  }
};

struct DeviceCache {
  int64_t level{};
  std::string kind; // One of data, instruction.
  int64_t bytes{};
  std::optional<int64_t> line_bytes;
  int64_t count{};

  template <typename Visit> void for_each_member(Visit visit) {
    visit("level", level);
    visit("kind", kind);
    visit("bytes", bytes);
    visit("lineBytes", line_bytes);
    visit("count", count);
  }
};

struct Device {
  int64_t node{};
  std::optional<std::string> target; // What the chip is.
  std::optional<std::string> effective_target; // What the runtime takes it for.
  std::optional<std::string> overridden_by;
  std::optional<std::string> target_id; // The effective target with its features.
  std::optional<std::string> name;
  std::optional<std::string> device_id;
  std::optional<std::string> pci;
  int64_t card{};
  int64_t partitions{}; // The nodes that its card is split into.
  Answer integrated{};
  std::optional<int64_t> compute_units;
  std::optional<int64_t> simds_per_cu;
  int64_t xccs{};
  std::optional<int64_t> wave_size;
  std::optional<int64_t> max_waves_per_simd;
  std::optional<int64_t> lds_bytes;
  std::optional<int64_t> vram_bytes;
  std::optional<int64_t> clock_mhz;
  std::optional<int64_t> memory_clock_mhz;
  std::optional<int64_t> render_node;
  std::optional<std::vector<DeviceCache>> caches;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("node", node);
    visit("target", target);
    visit("effectiveTarget", effective_target);
    visit("overriddenBy", overridden_by);
    visit("targetId", target_id);
    visit("name", name);
    visit("deviceId", device_id);
    visit("pci", pci);
    visit("card", card);
    visit("partitions", partitions);
    visit("integrated", integrated);
    visit("computeUnits", compute_units);
    visit("simdsPerCu", simds_per_cu);
    visit("xccs", xccs);
    visit("waveSize", wave_size);
    visit("maxWavesPerSimd", max_waves_per_simd);
    visit("ldsBytes", lds_bytes);
    visit("vramBytes", vram_bytes);
    visit("clockMhz", clock_mhz);
    visit("memoryClockMhz", memory_clock_mhz);
    visit("renderNode", render_node);
    visit("caches", caches);
  }
};

struct HiddenDevice {
  int64_t node{};
  std::optional<std::string> target;
  std::string reason;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("node", node);
    visit("target", target);
    visit("reason", reason);
  }
};

struct DrmGpu {
  std::string pci;
  std::string device_id;
  std::optional<std::string> name;
  std::optional<std::string> drm_version;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("pci", pci);
    visit("deviceId", device_id);
    visit("name", name);
    visit("drmVersion", drm_version);
  }
};

struct RuntimeGpu {
  std::string effective_target;
  std::string name;
  int64_t compute_units{};
  int64_t wave_size{};
  std::string pci;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("effectiveTarget", effective_target);
    visit("name", name);
    visit("computeUnits", compute_units);
    visit("waveSize", wave_size);
    visit("pci", pci);
  }
};

struct RuntimeDisagreement {
  std::optional<int64_t> node;
  std::string fact;
  Value topology;
  Value runtime;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("node", node);
    visit("fact", fact);
    visit("topology", topology);
    visit("runtime", runtime);
  }
};

struct RuntimeReport {
  std::optional<std::vector<RuntimeGpu>> gpus;
  std::optional<std::string> unavailable;
  std::vector<RuntimeDisagreement> disagreements;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("gpus", gpus);
    visit("unavailable", unavailable);
    visit("disagreements", disagreements);
  }
};

struct DevicesResult {
  std::optional<Driver> driver;
  std::vector<Device> devices; // Those that the caller can use, in the runtime's order.
  int64_t cards{};
  std::vector<HiddenDevice> hidden;
  std::vector<std::string> selected_by;
  std::optional<std::string> reason; // Why there are no devices.
  Answer wsl{}; // True under WSL, which may have GPUs that it does not describe.
  std::vector<DrmGpu> other_gpus; // AMD GPUs that libdrm shows and KFD does not.
  std::optional<std::string> libdrm; // "ok", or why it gave nothing.
  std::optional<RuntimeReport> runtime;
  std::optional<std::string> text; // The devices in the format that was asked for.
  std::optional<std::vector<Failure>> errors; // The answers that could not be given.
  std::optional<std::vector<std::string>> warnings;

  template <typename Visit> void for_each_member(Visit visit) {
    visit("driver", driver);
    visit("devices", devices);
    visit("cards", cards);
    visit("hidden", hidden);
    visit("selectedBy", selected_by);
    visit("reason", reason);
    visit("wsl", wsl);
    visit("otherGpus", other_gpus);
    visit("libdrm", libdrm);
    visit("runtime", runtime);
    visit("text", text);
    visit("errors", errors);
    visit("warnings", warnings);
  }
};

} // namespace caps::results
