"""Thrift's examples in the compact protocol."""

from . import thrift

JOBS = ["decode", "resolve", "encode"]


def examples(rng):
    return thrift.examples(rng, "THRIFT_COMPACT")
