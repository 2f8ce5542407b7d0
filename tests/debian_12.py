"""The tests that need what only Debian 12 has: LLVM 14 and 15, and the comgr and hipcc built on 15.

Elsewhere they are skipped by name. A case with such an LLVM as a parameter need not be listed.
"""

import re
from pathlib import Path

import pytest

OLD_LLVM = re.compile(r"(clang|clang\+\+|llvm|llvm-mc|libLLVM)-1[45]\b")

# Each file's tests. A second word narrows one to the cases that have it in their id.
LISTED = {
    "test_assembler_options": [
        "test_a_defsym_can_be_set_again_only_where_the_assembler_allows_it [15",
        "test_a_feature_changes_the_verdict_and_an_unknown_one_is_bad_input comgr.so",
    ],
    "test_broken_toolchains": [
        "test_a_host_with_llvm_15_probes_llvm_22",
    ],
    "test_builtins": [
        "test_the_compiler_is_the_toolchains_own comgr.so",
        "test_the_compiler_is_the_toolchains_own hipcc",
    ],
    "test_cmake": [
        "test_it_asks_the_projects_own_compiler_and_says_so",
    ],
    "test_commands": [
        "test_the_toolchain_comes_from_the_option_then_the_variables",
    ],
    "test_daemon_replies": [
        "test_the_list_of_toolchains_follows_a_replacement",
    ],
    "test_discovery": [
        "test_pips_console_scripts_are_launchers",
    ],
    "test_generators": [
        "test_a_target_that_the_assembler_lacks_has_the_false_row",
    ],
    "test_instructions": [
        "test_isa_is_the_same_through_each_back_end_and_filters",
        "test_spell_adds_the_destination_that_an_old_assembler_wants",
    ],
    "test_launchers": [
        "test_hipcc_is_the_clang_that_it_runs_and_is_cached",
        "test_hipcc_follows_its_variables_and_folders",
        "test_a_hipcc_that_hangs_is_an_error",
        "test_a_damaged_note_of_hipccs_compiler_is_replaced",
        "test_ccache_follows_its_configuration_files_in_their_order",
        "test_chains_of_launchers",
        "test_a_handle_lapses_when_its_launcher_would_choose_again",
    ],
    "test_tool_output": [
        "test_a_listing_of_several_objects_assembles_to_its_own_bytes comgr.so",
        "test_each_form_of_a_listing_keeps_its_line_numbers [15",
        "test_a_triton_dump_of_two_kernels_among_the_programs_output comgr.so",
        "test_each_target_of_a_bundle_is_judged_on_its_own_part comgr.so",
    ],
    "test_true_answers": [
        "test_a_misspelt_mnemonic_is_bad_input_and_a_newer_one_is_a_no",
        "test_a_family_is_the_members_that_the_toolchain_knows",
    ],
    "test_worker": [
        "test_old_toolchains_leave_out_the_register_file_that_they_understate",
    ],
}


def needs_it(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if any(OLD_LLVM.search(str(value)) for value in parameters):
        return True
    listed = (entry.partition(" ") for entry in LISTED.get(item.path.stem, ()))
    return any(name == item.originalname and case in item.name for name, _, case in listed)


def skip_elsewhere(items):
    if not Path("/usr/lib/llvm-15").is_dir():
        skip = pytest.mark.skip(reason="needs Debian 12's LLVM 14 or 15, or its comgr or hipcc")
        for item in filter(needs_it, items):
            item.add_marker(skip)
