"""A gRPC server that passes calls on to a real one, and adds the faults and features that the real one lacks.

    remote_proxy.py FOLDER PORT UPSTREAM-PORT

FOLDER/faults names what to add, and FOLDER/calls gets a line of JSON for each call. It decodes messages with
the protocol's own generated code, so it also checks cukit's encoding.
"""

import hashlib
import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

grpc = import_module("grpc")
zstandard = import_module("zstandard")
reapi = import_module("buildstream._protos.build.bazel.remote.execution.v2.remote_execution_pb2")
bytestream = import_module("buildstream._protos.google.bytestream.bytestream_pb2")
longrunning = import_module("buildstream._protos.google.longrunning.operations_pb2")
rpc_status = import_module("buildstream._protos.google.rpc.status_pb2")

FOLDER = Path(sys.argv[1])
UPSTREAM = grpc.insecure_channel(f"127.0.0.1:{sys.argv[3]}", [("grpc.enable_http_proxy", 0)])
SMALL_BATCH = 20_000
REQUESTS = {
    "GetCapabilities": reapi.GetCapabilitiesRequest,
    "FindMissingBlobs": reapi.FindMissingBlobsRequest,
    "BatchUpdateBlobs": reapi.BatchUpdateBlobsRequest,
    "BatchReadBlobs": reapi.BatchReadBlobsRequest,
    "GetActionResult": reapi.GetActionResultRequest,
    "UpdateActionResult": reapi.UpdateActionResultRequest,
    "Execute": reapi.ExecuteRequest,
    "WaitExecution": reapi.WaitExecutionRequest,
    "CancelOperation": longrunning.CancelOperationRequest,
    "Read": bytestream.ReadRequest,
    "Write": bytestream.WriteRequest,
}
# The rest of each stream that was cut, by its operation's name.
cut_streams: dict[str, Iterator[Any]] = {}


def stored(digest: Any) -> Path:
    """Where buildbox-casd keeps a blob."""
    return FOLDER / f"store/cas/objects/{digest.hash[:2]}/{digest.hash[2:]}"


def canonical(kind: Any, digest: Any) -> Any:
    message = kind.FromString(stored(digest).read_bytes())
    message.DiscardUnknownFields()
    assert hashlib.sha256(message.SerializeToString()).hexdigest() == digest.hash
    return message


def require_canonical_tree(digest: Any) -> None:
    folder = canonical(reapi.Directory, digest)
    for nodes in (folder.files, folder.directories):
        assert [node.name for node in nodes] == sorted({node.name for node in nodes})
    for node in folder.directories:
        require_canonical_tree(node.digest)


class Call:
    def __init__(self, method: str, context: Any) -> None:
        self.method = method
        self.name = method.rsplit("/", 1)[1]
        self.context = context
        self.faults = (FOLDER / "faults").read_text().split()

    def log(self, **fields: object) -> None:
        with (FOLDER / "calls").open("a") as calls:
            calls.write(json.dumps({"method": self.name, **fields}) + "\n")

    def once(self, fault: str) -> bool:
        if fault in self.faults:
            (FOLDER / "faults").write_text(" ".join(word for word in self.faults if word != fault))
        return fault in self.faults

    def forward(self, requests: list[Any], reply: Any = None) -> Iterator[Any]:
        sent = iter([request.SerializeToString() for request in requests])
        answers = UPSTREAM.stream_stream(self.method)(sent)
        return (reply.FromString(answer) if reply else answer for answer in answers)

    def serve(self, received: Iterator[bytes]) -> Iterator[bytes]:
        requests = [REQUESTS[self.name].FromString(request) for request in received]
        first = requests[0]
        self.log(
            instance=getattr(first, "instance_name", None),
            resource=getattr(first, "resource_name", None),
            size=sum(request.ByteSize() for request in requests),
        )
        token = dict(self.context.invocation_metadata()).get("authorization")
        if "token" in self.faults and token != "Bearer a,b=":
            self.context.abort(grpc.StatusCode.UNAUTHENTICATED, "who are you?")
        assert getattr(first, "digest_function", 1) == reapi.DigestFunction.SHA256
        if hasattr(first, "instance_name"):
            first.instance_name = ""
        handler: Callable[[list[Any]], Iterator[Any]] = getattr(self, self.name, self.forward)
        try:
            for reply in handler(requests):
                yield reply if isinstance(reply, bytes) else reply.SerializeToString()
        except grpc.RpcError as error:
            self.context.abort(error.code(), error.details())

    def GetCapabilities(self, requests: list[Any]) -> Iterator[Any]:
        (reply,) = self.forward(requests, reapi.ServerCapabilities)
        cache = reply.cache_capabilities
        if "zstd" in self.faults:
            cache.supported_compressors.append(reapi.Compressor.ZSTD)
            cache.supported_batch_update_compressors.append(reapi.Compressor.ZSTD)
        if "small-batches" in self.faults:
            cache.max_batch_total_size_bytes = SMALL_BATCH
        if "small-blobs" in self.faults:
            # This is max_cas_blob_size_bytes = 10, which is newer than the generated code.
            cache.MergeFromString(b"\x40\x0a")
        if "no-storage" in self.faults:
            cache.Clear()
        if "other-hash" in self.faults:
            cache.digest_functions[:] = [reapi.DigestFunction.SHA1]
        cache.action_cache_update_capabilities.update_enabled = "read-only" not in self.faults
        reply.execution_capabilities.exec_enabled = "no-execution" not in self.faults
        yield reply

    def BatchUpdateBlobs(self, requests: list[Any]) -> Iterator[Any]:
        blobs = requests[0].requests
        for blob in blobs:
            if blob.compressor == reapi.Compressor.ZSTD:
                self.log(method="zstd")
                blob.data, blob.compressor = zstandard.decompress(blob.data), reapi.Compressor.IDENTITY
        assert "small-batches" not in self.faults or sum(len(blob.data) for blob in blobs) <= SMALL_BATCH
        return self.forward(requests)

    def BatchReadBlobs(self, requests: list[Any]) -> Iterator[Any]:
        digests = requests[0].digests
        assert (
            "small-batches" not in self.faults or sum(digest.size_bytes for digest in digests) <= SMALL_BATCH
        )
        compresses = reapi.Compressor.ZSTD in requests[0].acceptable_compressors
        requests[0].ClearField("acceptable_compressors")
        (reply,) = self.forward(requests, reapi.BatchReadBlobsResponse)
        for blob in reply.responses:
            if "bad-digest" in self.faults or self.once("bad-digest-once"):
                blob.data = blob.data[:-1] + bytes([blob.data[-1] ^ 1])
            if compresses:
                blob.data, blob.compressor = zstandard.compress(blob.data), reapi.Compressor.ZSTD
        yield reply

    def Write(self, requests: list[Any]) -> Iterator[Any]:
        if "stuck-write" in self.faults:
            self.log(method="writing")
            while self.context.is_active():
                time.sleep(0.05)
        uuid = "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
        name = re.fullmatch(
            f"(?:.+/)?(uploads/{uuid})/(blobs|compressed-blobs/zstd)/(.+)", requests[0].resource_name
        )
        assert name and [request.finish_write for request in requests[::-1]].index(True) == 0
        data = b""
        for request in requests:
            assert request.write_offset == len(data)
            data += request.data
        plain = data if name[2] == "blobs" else zstandard.decompress(data)
        pieces = [
            bytestream.WriteRequest(
                resource_name=f"{name[1]}/blobs/{name[3]}",
                write_offset=start,
                data=plain[start : start + 2**20],
                finish_write=start + 2**20 >= len(plain),
            )
            for start in range(0, len(plain), 2**20)
        ]
        list(self.forward(pieces))
        yield bytestream.WriteResponse(committed_size=len(data))

    def Read(self, requests: list[Any]) -> Iterator[Any]:
        name = re.fullmatch("(?:.+/)?(blobs|compressed-blobs/zstd)/(.+)", requests[0].resource_name)
        assert name
        requests[0].resource_name = f"blobs/{name[2]}"
        data = b"".join(reply.data for reply in self.forward(requests, bytestream.ReadResponse))
        if name[1] != "blobs":
            data = zstandard.ZstdCompressor(write_content_size=False).compress(data)
        for start in range(0, len(data), 4096):
            yield bytestream.ReadResponse(data=data[start : start + 4096])

    def refuse_execution(self) -> Iterator[Any]:
        if "retry-later" in self.faults:
            status = rpc_status.Status(code=8)
            # These bytes are a RetryInfo of 500 seconds.
            status.details.add(
                type_url="type.googleapis.com/google.rpc.RetryInfo", value=b"\x0a\x03\x08\xf4\x03"
            )
            self.context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
        if "no-workers" in self.faults:
            self.context.abort(grpc.StatusCode.FAILED_PRECONDITION, "no worker has these properties")
        if "full-queue" in self.faults:
            self.context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "the queue is full")
        if "stuck-queue" in self.faults:
            queued = longrunning.Operation(name="stuck")
            queued.metadata.Pack(reapi.ExecuteOperationMetadata(stage=reapi.ExecutionStage.QUEUED))
            yield queued
            self.log(method="queued")
            while self.context.is_active():
                time.sleep(0.05)

    def Execute(self, requests: list[Any]) -> Iterator[Any]:
        action = canonical(reapi.Action, requests[0].action_digest)
        command = canonical(reapi.Command, action.command_digest)
        require_canonical_tree(action.input_root_digest)
        assert action.platform == command.platform
        self.log(method="action", properties=[[item.name, item.value] for item in action.platform.properties])
        yield from self.refuse_execution()
        if "stuck-queue" in self.faults:
            return
        if "evict-input" in self.faults or self.once("evict-input-once"):
            stored(action.command_digest).unlink()
        operations = self.forward(requests, longrunning.Operation)
        if self.once("cut-stream") or "forget-operation" in self.faults:
            cut_streams["cut"] = operations
            yield longrunning.Operation(name="cut")
            self.context.abort(grpc.StatusCode.UNAVAILABLE, "the stream was cut")
        for operation in operations:
            if operation.done:
                self.change_result(operation)
            yield operation

    def change_result(self, operation: Any) -> None:
        response = reapi.ExecuteResponse()
        operation.response.Unpack(response)
        files = response.result.output_files
        if "evict-output" in self.faults:
            stored(files[0].digest).unlink()
        if "extra-outputs" in self.faults:
            for path in ("extra", "../work/extra", "cukit-remote-0/../../extra", f"{FOLDER}/extra"):
                files.add(path=path, digest=files[0].digest)
            response.result.output_symlinks.add(path="extra-link", target="/")
        if "missing-output" in self.faults:
            del files[:]
        operation.response.Pack(response)

    def WaitExecution(self, requests: list[Any]) -> Iterator[Any]:
        if self.once("forget-operation"):
            self.context.abort(grpc.StatusCode.NOT_FOUND, "there is no such operation")
        return cut_streams.pop(requests[0].name)


class Handler:
    def service(self, details: Any) -> Any:
        return grpc.stream_stream_rpc_method_handler(
            lambda requests, context: Call(details.method, context).serve(requests)
        )


def main() -> None:
    server = grpc.server(ThreadPoolExecutor(16), [Handler()])
    address = f"127.0.0.1:{sys.argv[2]}"
    if (FOLDER / "tls.pem").exists():
        pem = (FOLDER / "tls.pem").read_bytes()
        server.add_secure_port(
            address, grpc.ssl_server_credentials([(pem, pem)], pem, require_client_auth=True)
        )
    else:
        server.add_insecure_port(address)
    server.start()
    server.wait_for_termination()


if __name__ == "__main__":
    main()
