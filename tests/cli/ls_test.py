import unittest

from support import CommandTest, has_adapter


def reasons(result):
    return {item["backend"]: item["reason"] for item in result["unavailable"]}


class ListTest(CommandTest):
    def test_the_table_and_the_json_agree(self):
        (device,) = self.result("ls")["devices"]
        self.assertEqual((device["id"], device["backend"], device["type"]), ("host:0", "host", "cpu"))
        self.assertIn("host_object", device["image_formats"])
        self.assertIn("seq_cst", device["atomic_orders"])
        heading, row = self.tactus("ls")[0].splitlines()[:2]
        self.assertTrue(row.startswith("host:0"))
        self.assertEqual(row.index(device["name"]), heading.index("NAME"))

    def test_no_match_is_not_an_error(self):
        self.assertEqual(self.result("ls", "--device", "host:7")["devices"], [])
        self.assertIn("No device matches", self.tactus("ls", "--device", "host:7")[0])

    def test_the_do_nothing_adapter_is_not_found(self):
        self.assert_refused("null", "ls", "--device", "null:*")

    @unittest.skipUnless(has_adapter("cuda"), "needs the CUDA adapter")
    def test_the_option_wins_over_the_variable(self):
        devices = self.result("ls", "--device", " CUDA:* ", sim=True)["devices"]
        self.assertEqual([device["id"] for device in devices], ["cuda:0", "cuda:1"])

    @unittest.skipUnless(has_adapter("cuda"), "needs the CUDA adapter")
    def test_why_a_backend_is_missing(self):
        arguments = ["ls", "--device", "cuda:*;host:*"]
        result = self.result(*arguments, sim=True, TACTUS_SIM_FAIL="cuInit")
        self.assertEqual(len(result["devices"]), 1)
        self.assertIn("cuInit", reasons(result)["cuda"])
        self.assertIn(reasons(result)["cuda"], self.tactus(*arguments, sim=True, TACTUS_SIM_FAIL="cuInit")[0])

    def test_a_path_stays_text(self):
        for name, shown in [('é "\\\x1b', 'é "\\\x1b'), ("latin\udce9", "latin?")]:
            folder = self.folder / name
            folder.mkdir()
            (folder / "libtactus_adapter_odd.so").write_text("not a library")
            arguments = ["ls", "--device", "odd:*"]
            result = self.result(*arguments, TACTUS_ADAPTER_PATH=folder)
            self.assertIn(shown, reasons(result)["odd"])
            self.assertNotIn("\x1b", self.tactus(*arguments, TACTUS_ADAPTER_PATH=folder)[0])


if __name__ == "__main__":
    unittest.main()
