"""The environment that `tactus run` gives SYCL programs, and the options of `tactus sycl-flags`."""

import shutil
import unittest

from support import BUILD, TACTUS, CommandTest, has_adapter

SHOW = ["sh", "-c", 'echo "${UR_ADAPTERS_FORCE_LOAD-}|${UR_ADAPTERS_SEARCH_PATH-}|${SYCL_DEVICE_ALLOWLIST-unset}"']


class RelocatedTest(CommandTest):
    def relocate(self, name, backends=("cuda",)):
        """A copy of the command and the loader, with those plugins. Returns the command."""
        root = self.folder / name
        for folder in ["bin", "lib/tactus/ur", "lib/tactus/ur-added"]:
            (root / folder).mkdir(parents=True)
        shutil.copytree(BUILD / "libexec", root / "libexec")
        for library in BUILD.glob("lib/libtactus*.so*"):
            shutil.copy(library, root / "lib")
        for backend in backends:
            (root / f"lib/tactus/ur/libur_adapter_{backend}.so.0").touch()
        if "cuda" in backends:
            (root / "lib/tactus/ur-added/libur_adapter_cuda.so.0").touch()
        return shutil.copy(TACTUS, root / "bin")


class PluginsTest(RelocatedTest):
    def test_by_default_only_nvidia_and_amd_are_added(self):
        folder = BUILD / "lib/tactus/ur-added"
        self.assertEqual(self.tactus("run", *SHOW), (f"|{folder}|unset\n", ""))
        self.assertEqual(self.tactus("run", *SHOW, UR_ADAPTERS_SEARCH_PATH="/x")[0], f"|{folder},/x|unset\n")
        plugins = [BUILD / f"lib/tactus/ur/libur_adapter_{backend}.so.0" for backend in ["cuda", "hip"]]
        self.assertEqual(sorted(link.resolve() for link in folder.iterdir()), plugins)

    def test_all_backends_replace_discovery(self):
        command = self.relocate("a b", ["opencl", "cuda"])
        plugin = f"{self.folder}/a b/lib/tactus/ur/libur_adapter_%s.so.0"
        plugins = f"{plugin % 'cuda'},{plugin % 'opencl'}"
        for mode in [["--all-backends"], ["--trace", "trace.json"]]:
            process = self.start(command, "run", *mode, "--", *SHOW, UR_ADAPTERS_FORCE_LOAD=" \r")
            self.assertEqual(self.finish(process)[0], f"{plugins}||\n")
        process = self.start(command, "run", "--all-backends", *SHOW, SYCL_DEVICE_ALLOWLIST="own")
        self.assertEqual(self.finish(process), (f"{plugins}||own\n", ""))

    def test_a_forced_list_is_kept(self):
        for mode in ["--", "--all-backends"]:
            output, errors = self.tactus("run", mode, *SHOW, UR_ADAPTERS_FORCE_LOAD="/x.so")
            self.assertEqual(output, "/x.so||unset\n")
            self.assertIn("names no plugin of Tactus", errors)
        own = f"/x.so,{BUILD}/lib/tactus/ur/libur_adapter_opencl.so.0"
        self.assertEqual(self.tactus("run", *SHOW, UR_ADAPTERS_FORCE_LOAD=own), (f"{own}||\n", ""))

    def test_without_plugins(self):
        output, errors = self.finish(self.start(self.relocate("bare", []), "run", *SHOW))
        self.assertEqual(output, "||unset\n")
        self.assertIn("no UR plugins", errors)

    def test_a_folder_that_oneapi_would_split(self):
        output, errors = self.finish(self.start(self.relocate("a,b"), "run", "--", "echo", "started"), 1)
        self.assertEqual(output, "")
        self.assertIn("the path has ':' or ','", errors)


class FlagsTest(RelocatedTest):
    def architectures(self, *arguments, **keywords):
        return self.result("sycl-flags", *arguments, **keywords)["architectures"]

    def test_the_gpus_of_this_machine(self):
        expected = ["sm_61", "sm_90"] * has_adapter("cuda") + ["spirv"] * has_adapter("level_zero")
        self.assertEqual(sorted(self.architectures(sim=True)), expected)

    def test_architectures_as_people_type_them(self):
        for typed, names in {
            " SM_90 \r\n": ["sm_90"],
            "nvidia_gpu_sm_80, 8.0;compute_86 sm89": ["sm_80", "sm_86", "sm_89"],
            "sm_90a,12.1,sm_103": ["sm_90a", "sm_120", "sm_100"],
            "gfx90a:xnack-,amd_gpu_gfx1100,SPIR-V": ["gfx90a", "gfx1100", "spirv"],
            "none": [],
        }.items():
            self.assertEqual(self.architectures("--arch", typed), names)
        for typed in ["sm_35", "sm_999", "h100", "sm_90$(false)"]:
            self.assert_refused(f"'{typed}' is not an architecture", "sycl-flags", "--arch", typed)
        self.assert_refused("needs an architecture", "sycl-flags", "--arch", " ,")

    def test_the_options_of_each_vendor(self):
        for part in ["cuda/nvvm/libdevice", "rocm/amdgcn/bitcode/ocml.bc"]:
            (self.folder / part).mkdir(parents=True)
        variables = {"CUDA_PATH": f"{self.folder}/cuda\r", "ROCM_PATH": "rocm"}
        output, errors = self.tactus("sycl-flags", "--arch", "sm_90,gfx90a,spirv", **variables)
        self.assertEqual(errors, "")
        for word in [
            "-fsycl-targets=nvidia_gpu_sm_90,amdgcn-amd-amdhsa,spir64",
            "--offload-arch=gfx90a",
            f"-B{BUILD}/libexec/tactus",
            f"--cuda-path={self.folder}/cuda",
            f"--rocm-device-lib-path={self.folder}/rocm/amdgcn/bitcode",
        ]:
            self.assertIn(word, output.split())
        self.assertNotIn("-fsycl-targets", self.tactus("sycl-flags", "--arch", "none")[0])

    def test_a_path_that_a_shell_would_split(self):
        command = [self.relocate("a b"), "sycl-flags", "--arch", "none"]
        output, errors = self.finish(self.start(*command), 1)
        self.assertEqual(output, "")
        self.assertIn("a shell would split", errors)
        self.assertIn("a b/libexec/tactus", self.finish(self.start(*command, "--json"))[0])


if __name__ == "__main__":
    unittest.main()
