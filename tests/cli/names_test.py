"""Kernels' names in a trace. The mangled ones are what icpx 2025.3 and nvcc 13 make."""

import unittest

from support import SAMPLE, CommandTest, spans

# Of an unnamed sycl::reduction in main. The C++ runtime of GCC 12 cannot demangle it.
REDUCTION = (
    "_ZTSZZN4sycl3_V16detail16NDRangeReductionILNS1_9reduction8strategyE1EE3runINS1_9auto_nameELi1ENS0_3ext6oneapi1"
    "2experimental10propertiesINSA_6detail20properties_type_listIJEEEEEZNS1_22reduction_parallel_forIS7_LS4_0ELi1ES"
    "F_JNS1_14reduction_implIfSt4plusIvELi0ELm1ELb0EPfEEZ4mainEUlNS0_2idILi1EEERT_E_EEEvRNS0_7handlerENS0_5rangeIXT"
    "1_EEET2_DpT3_EUlSO_DpRT0_E_SL_EEvSS_NS0_8nd_rangeIXT0_EEERT1_RT3_RSV_ENKUlSO_E_clIPiEEDaSO_EUlNS0_7nd_itemILi1"
    "EEEE_"
)
LAMBDA = "_ZTSZZN3app6Solver5relaxERN4sycl3_V15queueEPfENKUlRNS2_7handlerEE_clES7_EUlNS2_4itemILi2ELb1EEEE_"
IN_LAMBDA = "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E5Triad"
NAMED_REDUCTION = "_ZTSN4sycl3_V16detail9reduction7MainKrnIZ4mainE3DotLNS2_8strategyE8EJNS1_14KernelOneWGTagEEEE"
CLAMP = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::(anonymous namespace)::clamp(at::Tensor&)::"
    "{lambda()#1}::operator()() const::{lambda()#7}::operator()() const::{lambda(float)#1}, std::array<char*, 2ul> >"
    "(int, std::array<char*, 2ul>)"
)


def mangled_template(name, arguments):
    return f"_Z{len(name)}{name}I{''.join(f'{len(argument)}{argument}' for argument in arguments)}Evv"


class NamesTest(CommandTest):
    def names_of(self, *symbols):
        """In the order given. Checks that the summary has the same."""
        summary = self.trace(SAMPLE, "records", *symbols)
        names = [span["name"] for span in spans(self.load())[::100]]
        self.assertEqual({kernel["name"] for kernel in summary["kernels"]}, set(names))
        return names

    def test_what_the_author_would_say(self):
        expected = {
            "_Z5scalePff": "scale",
            "_ZTSZ4mainE6Stream": "main::Stream",
            "_ZTSN3app5SaxpyIfLi3EEE": "app::Saxpy<float, 3>",
            "_ZN12_GLOBAL__N_16hiddenEv": "hidden",
            "_Z18__sycl_kernel_iotaPi": "iota",
            "_ZTS5Shift_with_offset": "Shift",
            "_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ4mainE4WideEE": "main::Wide",
            LAMBDA: "app::Solver::relax::lambda#1",
            IN_LAMBDA: "main::Triad",
            NAMED_REDUCTION: "main::Dot (reduction)",
            CLAMP: "vectorized_elementwise_kernel<4, clamp::lambda#1.7, array<char*, 2ul>>",
        }
        self.assertEqual(dict(zip(expected, self.names_of(*expected))), expected)

    def test_none_stays_mangled(self):
        long = mangled_template("gemm", [f"Tile{i}" for i in range(300)])
        reduction, gemm = self.names_of(REDUCTION, long)
        self.assertRegex(reduction, r"^main::lambda(#1)? \(reduction\)$")
        self.assertRegex(gemm, r"^gemm<Tile0, Tile1, ")

    def test_other_text_stays_as_it_is(self):
        expected = {
            "_Zbroken": "_Zbroken",
            "a (b) c::d<e": "a (b) c::d<e",
            'é"\\\n%s},{"ph":"X"': 'é"\\\n%s},{"ph":"X"',
            "latin\udce9": "latin?",
            "\1" * 20000: "\1" * 77 + "...",
            "é" * 100: "é" * 38 + "...",
        }
        self.assertEqual(dict(zip(expected, self.names_of(*expected))), expected)

    def test_different_kernels_differ(self):
        self.assertEqual(self.names_of("_Z1fPf", "_Z1fPd", "_Z1fPf", "f"), ["f", "f(double*)", "f", "f #2"])
        alike = [mangled_template("k", ["T" * 90, f"U{i}"]) for i in range(12)]
        names = self.names_of(*alike, *["<(" * 300 + str(i) for i in range(3)], "a::" * 2000, "sycl::<" * 2000)
        self.assertEqual(len(set(names)), 17)
        self.assertTrue(all(0 < len(name) <= 80 for name in names))

    def test_processes_that_share_a_file_agree_and_write_a_full_name_once(self):
        long = "x" * 9000
        script = '"$0" records _Z1fPf "$1" & "$0" records _Z1fPd "$1"; wait; "$0" records _Z1fPd _Z1fPf _Z1fPi "$1"'
        kernels = self.trace("sh", "-c", script, SAMPLE, long)["kernels"]
        counts = {kernel["full_name"]: kernel["count"] for kernel in kernels}
        self.assertEqual(counts, {"f(float*)": 200, "f(double*)": 200, "f(int*)": 100, long: 300})
        self.assertEqual(len({span["name"] for span in spans(self.load())}), 4)
        named = [event["args"]["full_name"] for event in self.load() if event["name"] == "kernel_name"]
        self.assertEqual(sorted(named), sorted(counts))

    def test_files_of_their_own_are_summed_by_full_name(self):
        script = '"$0" records _Z1fPf _Z1fPd; "$0" records _Z1fPd'
        kernels = self.trace("sh", "-c", script, SAMPLE, name="%p.json")["kernels"]
        self.assertEqual({k["full_name"]: k["count"] for k in kernels}, {"f(float*)": 100, "f(double*)": 200})
        self.assertEqual(len({kernel["name"] for kernel in kernels}), 2)


if __name__ == "__main__":
    unittest.main()
