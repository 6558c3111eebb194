"""Google's protoc and Python library, as the judges of our records."""
import functools
import subprocess
import tempfile

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from support.programs import ROOT

SCHEMAS = ROOT / "lib" / "chromeos" / "records" / "proto"
PACKAGE = "chromiumos.config.api.test.results.v1"


def protoc(*arguments, data=None):
    command = ["protoc", f"--proto_path={SCHEMAS}", *arguments]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


@functools.cache
def message_type(name):
    with tempfile.NamedTemporaryFile() as file:
        protoc("--include_imports", f"--descriptor_set_out={file.name}", "results.proto")
        schemas = descriptor_pb2.FileDescriptorSet.FromString(file.read())
    pool = descriptor_pool.DescriptorPool()
    for schema in schemas.file:
        pool.Add(schema)
    descriptor = pool.FindMessageTypeByName(f"{PACKAGE}.{name}")
    if hasattr(message_factory, "GetMessageClass"):
        return message_factory.GetMessageClass(descriptor)
    return message_factory.MessageFactory(pool).GetPrototype(descriptor)


def to_json(name, data):
    return json_format.MessageToJson(message_type(name).FromString(data))


def to_binary(name, text):
    return json_format.Parse(text, message_type(name)()).SerializeToString()


def field_numbers(data):
    """The message without its schema, on one line: 1 { 1: "name" } 3: "owner"."""
    command = ["protoc", "--decode_raw"]
    decoded = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    return " ".join(decoded.decode().split())
