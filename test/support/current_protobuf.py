"""A current protoc and its Python library, which know editions as Debian's do not.

They live in an environment of their own, so this file runs itself there.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PYTHON = Path(os.environ.get("SCHEMA_REGISTRY_TOOLS", "/opt/schema_registry"), "protoc/bin/python")


def ask(*cases):
    """For each {"text": ..., "documents": [...]}, what answer() gives."""
    return json.loads(subprocess.check_output([PYTHON, __file__], input=json.dumps(cases).encode()))


def answer(text, documents=()):
    """None if protoc refuses the text. Each document is one of message M."""
    import grpc_tools.protoc
    from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

    includes = Path(grpc_tools.__file__).with_name("_proto")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "default").write_text(text)
        options = [f"-I{folder}", f"-I{includes}", "--include_imports", "--retain_options"]
        if grpc_tools.protoc.main(["protoc", *options, f"-o{folder}/set", "default"]) != 0:
            return None
        files = descriptor_pb2.FileDescriptorSet.FromString(Path(folder, "set").read_bytes()).file

    pool = descriptor_pool.DescriptorPool()
    for file in files if documents else []:
        pool.Add(file)
    messages = [
        json_format.ParseDict(document, message_factory.GetMessageClass(pool.FindMessageTypeByName("M"))())
        for document in documents
    ]
    spelling = {"preserving_proto_field_name": True, "always_print_fields_with_no_presence": True}
    return {
        "files": {file.name: base64.b64encode(file.SerializeToString()).decode() for file in files},
        "payloads": [message.SerializeToString(deterministic=True).hex() for message in messages],
        "documents": [json_format.MessageToDict(message, **spelling) for message in messages],
    }


if __name__ == "__main__":
    json.dump([answer(**case) for case in json.load(sys.stdin)], sys.stdout)
