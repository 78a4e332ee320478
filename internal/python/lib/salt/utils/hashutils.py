"""Digests and Base64."""

from __future__ import annotations

import base64
import hashlib

from .stringutils import to_bytes


def md5_digest(instr: str | bytes) -> str:
    return hashlib.md5(to_bytes(instr)).hexdigest()


def sha1_digest(instr: str | bytes) -> str:
    return hashlib.sha1(to_bytes(instr)).hexdigest()


def sha256_digest(instr: str | bytes) -> str:
    return hashlib.sha256(to_bytes(instr)).hexdigest()


def sha512_digest(instr: str | bytes) -> str:
    return hashlib.sha512(to_bytes(instr)).hexdigest()


def base64_b64encode(instr: str | bytes) -> str:
    return base64.b64encode(to_bytes(instr)).decode()


def base64_b64decode(instr: str | bytes) -> str:
    return base64.b64decode(instr).decode()


def get_hash(path: str, form: str = "sha256", chunk_size: int = 65536) -> str:
    digest = hashlib.new(form)
    with open(path, "rb") as file:
        while chunk := file.read(chunk_size):
            digest.update(chunk)
    return digest.hexdigest()
