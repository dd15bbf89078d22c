"""scripts/abi refuses each kind of breaking change to the real headers, and allows growth."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def append(struct, field):
    return (rf"\}} {struct};", f"{field}; }} {struct};")


def declare(text):
    return (r"#define TAC_VERSION_MAJOR", f"{text}\n#define TAC_VERSION_MAJOR")


# (pattern, replacement), each applied to the one header that it matches.
GROWTH = [
    append("tac_times_t", "uint64_t later"),
    append("tac_unavailable_t", "const char *later"),
    append("tac_adapter_t", "void (*later)(void)"),
    append("tac_adapter_launch_t", "uint64_t later"),
    append("tac_host_item_t", "uint64_t later"),
    (r"\} as;", "uint64_t later[40]; } as;"),
    (r"reserved(;\s+uint64_t calibration_count)", r"later\1"),
    (r"TAC_ERROR_FORKED = 18", r"\g<0>, TAC_ERROR_LATER = 99"),
    (r"(TAC_QUEUE_PROFILING) 0x2U", r"\1 (1U << 1)"),
    (r"(tac_queue_flush\(tac_queue_t \*)queue", r"\1renamed"),
    (r"(TAC_VERSION_MINOR) \d+", r"\1 99"),
    declare("#define TAC_LATER 1\ntypedef struct tac_later { int a; } tac_later_t;"),
    declare("TAC_API int tac_later(void);"),
]

# What the check must name, and the change.
BREAKS = {
    "function tac_queue_flush": (r"TAC_API tac_status_t tac_queue_flush\(.*", ""),
    "function tac_event_wait": (r"(tac_event_wait\()uint32_t", r"\1uint64_t"),
    "function tac_time_now_ns": (r"uint64_t( tac_time_now_ns\(void)", r"double\1"),
    "function tac_adapter_handshake": (r"(tac_adapter_handshake\()const", r"\1int a, const"),
    "typedef tac_host_function_t": (r"(\(\*tac_host_function_t\)\()", r"\1int a, "),
    "constant TAC_ERROR_LIMIT": (r"TAC_ERROR_LIMIT = 14", "TAC_ERROR_LIMIT = 41"),
    "constant TAC_CAP_FP64": (r"(TAC_CAP_FP64) .*", r"\1 (1ULL << 50)"),
    "constant TAC_LANE_WRAP": (r"#define TAC_LANE_WRAP .*", ""),
    "constant TAC_HOST_PARAMETER_LOCAL": (r"(TAC_HOST_PARAMETER_LOCAL = )2", r"\g<1>3"),
    "constant TAC_HOST_PROGRAM_SYMBOL": (r'"tac_host_program_v1"', '"other"'),
    "macro TAC_HOST_LOCAL": (r"#define TAC_HOST_LOCAL\(.*", ""),
    "field tac_times_t.end_ns": (r"(uint64_t start_ns;)\s+(uint64_t end_ns;)", r"\2 \1"),
    "field tac_clock_info_t.drift_ppb": (r"int64_t drift_ppb", "double drift_ppb"),
    "field tac_adapter_t.submit": (r"(\(\*submit\)\()", r"\1int a, "),
    "field tac_adapter_t.graph_destroy": (r"void \(\*graph_destroy", r"void *a; \g<0>"),
    "field tac_adapter_stamps_t.error_ns": (r"uint64_t error_ns;", ""),
    "field tac_adapter_command_t.as.fill": (r"tac_adapter_fill_t fill;", ""),
    "field tac_host_item_t.local_id": (r"uint32_t local_id\[3\]", "uint16_t local_id[3]"),
    "field tac_host_kernel_t.in_padding": append("tac_host_kernel_t", "uint32_t in_padding"),
    "struct tac_host_parameter_t": append("tac_host_parameter_t", "uint32_t later"),
    "struct tac_arg_t": append("tac_arg_t", "uint64_t later"),
}


class CheckTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copytree(ROOT / "include/tactus", self.folder / "tactus")
        self.link("V1 { tac_a; tac_b; };")
        self.check(0, "--renew")

    def link(self, versions, soname="libtactus.so.1"):
        (self.folder / "map").write_text(versions)
        source = "".join(f"void {name}(void) {{}}" for name in re.findall(r"tac_\w+", versions))
        command = ["gcc", "-shared", "-xc", "-", f"-Wl,--version-script=map,-soname={soname}"]
        subprocess.run(command, input=source, text=True, cwd=self.folder, check=True)

    def edit(self, pattern, replacement):
        headers = [h for h in self.folder.glob("tactus/*") if re.search(pattern, h.read_text())]
        self.assertEqual(len(headers), 1, pattern)
        headers[0].write_text(re.sub(pattern, replacement, headers[0].read_text(), count=1))

    def check(self, status, *flags):
        paths = ["--include=.", "--library=a.out", "--baseline=baseline.json"]
        command = [sys.executable, ROOT / "scripts/abi", *paths, *flags]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def test_growth_is_allowed_and_then_frozen(self):
        for change in GROWTH:
            self.edit(*change)
        self.link("V1 { tac_a; tac_b; }; V2 { tac_later; } V1;")
        self.check(0)
        self.check(0, "--renew")
        self.edit(r"TAC_API int tac_later\(void\);", "")
        self.assertIn("function tac_later ", self.check(1))

    def test_each_break_is_named_even_beside_growth(self):
        for change in [*GROWTH, *BREAKS.values()]:
            self.edit(*change)
        report = self.check(1)
        for name in BREAKS:
            with self.subTest(name):
                self.assertIn(f"breaking: {name} ", report)

    def test_the_library_keeps_its_soname_and_symbol_versions(self):
        self.link("V1 { tac_a; }; V2 { tac_b; } V1;", soname="libtactus.so.2")
        report = self.check(1)
        self.assertIn("symbol tac_b@V1 ", report)
        self.assertIn("soname libtactus ", report)
        self.assertNotIn("tac_a", report)


if __name__ == "__main__":
    unittest.main()
