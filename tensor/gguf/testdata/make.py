"""Writes the sample beside this script, with gguf 0.17."""

from pathlib import Path

import gguf
import numpy as np

writer = gguf.GGUFWriter(Path(__file__).parent / "model.gguf", "llama")
writer.add_custom_alignment(64)
writer.add_block_count(2)
writer.add_int16("shift", -3)
writer.add_float32("base", 0.1)
writer.add_bool("causal", True)
writer.add_token_list(['"', "größe"])
writer.add_array("nested", [[1, 2], [3]])
writer.add_tensor("norm", np.arange(6, dtype="f2").reshape(2, 3))
writer.add_tensor(
    "q",
    np.arange(36, dtype="u1").reshape(2, 18),
    raw_dtype=gguf.GGMLQuantizationType.Q4_0,
)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
