"""Keeps the manual true: the code that it shows compiles, runs and prints what it says."""

import os
import re
import unittest

from support import BUILD, ROOT, CommandTest


class ManualTest(CommandTest):
    def compile(self, name, source, *options):
        (self.folder / "source.c").write_text(source)
        flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
        self.finish(self.start(os.environ.get("CC", "cc"), *flags, "source.c", "-o", name, *options))

    def test_the_api_page_is_one_program(self):
        blocks = re.findall(r"(?ms)^```c\n(.*?)^```$", (ROOT / "docs/api.md").read_text())
        (kernel,) = (block for block in blocks if "TAC_HOST_PROGRAM" in block)
        blocks.remove(kernel)
        outside = [block for block in blocks if block.startswith(("#include", "static"))]
        inside = [block for block in blocks if block not in outside]
        self.compile("scale.so", kernel, "-shared", "-fPIC")
        program = "".join([*outside, "int main(void) {\n", *inside, "}\n"])
        self.compile("program", program, f"-L{BUILD}/lib", "-ltactus", f"-Wl,-rpath,{BUILD}/lib")
        output, _ = self.finish(self.start(self.folder / "program"))
        # A comment such as `// prints "2"` is a promise.
        promised = re.findall(r'// prints "(.*)"', program)
        self.assertGreater(len(promised), 0)
        for line in promised:
            self.assertIn(line, output.splitlines())


if __name__ == "__main__":
    unittest.main()
