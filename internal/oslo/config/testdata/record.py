"""Prints oslo.json: what the installed oslo.config makes of these files."""
import json
import logging
import os
import random
import tempfile
from unittest import mock

from oslo_config import cfg

D = "[DEFAULT]\n"
CASES = [[text] for text in [
    "", "a = 1", "[default]\na = 1", "[OVS]\na = 1", "[ ovs ]\na = 1", "[ovs] # note\na = 1", "[]", "[ovs]]\na = 1",
    "[DEFAULT]\r\na = 1\r\n", "[DEFAULT]\ra = 1\rb = 2", "[ovs]\na = 1\n[DEFAULT]\n[Ovs]\na = 2",
]] + [[D + text] for text in [
    "a=1", "a : 1", "a: x=y", "a= x:y", "A = 1", "a = 1 # note", "#a = 1\n;a = 2", "a", "= 1", "a =", "a = 1\na = 2",
    "a = 1\n  2\n\t# 3", "a = 1\n\n  2", "a = 1\n# note\n  2", "a = 1\n   \nb = 2", " a = 1", "a =\n 1",
    "a = '1'", 'a = " 1 "', "a = '1\"", 'a = "', "a = ''1''", "a = '1\n 2'", "a\u00a0=\u00a01\u00a0", "a = 1\x1f", "a = 1\x0cb = 2",
    "old = 1", "a = 1\nold = 2", "state = /srv", "a = $b\nb = 1", "a = ${b}x$b\nb = 1", "a = $b", "a = $nothing", "a = $B\nb = 1",
    "a = $$b", "a = \\$b", "a = \\\\$b", "a = $$$b\nb = 1", "a = 1$", "a = $1 $- ${ ${b ${}", "a = $b.\nb = 1", "a = $state.x",
    "a = $ovs.a", "a = ${ovs.b}", "a = $ovs", "a = $a", "a = $b\nb = $$state", "a = $b\nb = $state",
    "b = 1\n[ovs]\na = $b", "b = 1\n[ovs]\nb = 2\na = $b", "a = 1\n[ovs]\na = $a", "b = 1\n[ovs]\na = ${DEFAULT.b}",
]] + [[D + "a = 1", D + "a = 2"], [D + "a = 1", D + "old = 2"], [D + "a = $b\nb = 1", D + "b = 2"], [D + "a = 1", "a = 2"]]
ENVIRONMENTS = [{"OS_DEFAULT__A": "'2'"}, {"OS_DEFAULT__A": ""}, {"OS_OVS__A": "$state"}, {"OS_DEFAULT__STATE": "/e"}, {"OS_ovs__a": "2"}]


def record(files, env):
    conf = cfg.ConfigOpts()
    conf.register_opts([cfg.StrOpt("a", deprecated_name="old"), cfg.StrOpt("b"), cfg.StrOpt("state", default="/var")])
    conf.register_opts([cfg.StrOpt("a", default="$state/x"), cfg.StrOpt("b")], "ovs")
    case = {"files": files, **({"env": env} if env else {})}
    with tempfile.TemporaryDirectory() as directory, mock.patch.dict(os.environ, env):
        for i, text in enumerate(files):
            with open(f"{directory}/{i}.conf", "w", newline="") as f:
                f.write(text)
        try:
            conf(["--config-dir", directory], default_config_files=[])
        except cfg.ConfigFileParseError:
            return case
        case["values"] = {}
        for section, group in (("DEFAULT", conf), ("ovs", conf.ovs)):
            try:
                case["values"][section] = group.a or ""
            except (cfg.Error, RecursionError):
                case["values"][section] = None
    return case


def scrambled(rng):
    words = ["$b", "${b}", "$state", "${ovs.b}", "$", "\\", "'", '"', " ", "=", ":", "#", "x", "{", "}", "/", "\n "]
    starts = ["a=", "a : ", "b = ", "old=", "state=", "[ovs]\na=", "[OVS]\nb=", "#", " "]
    return D + "".join(rng.choice(starts) + "".join(rng.choices(words, k=rng.randrange(5))) + "\n" for _ in range(3))


logging.disable()
rng = random.Random(1)
cases = [record(files, {}) for files in CASES + [[scrambled(rng)] for _ in range(int(os.environ.get("SCRAMBLED", 40)))]]
cases += [record([D + "a = 1"], env) for env in ENVIRONMENTS]
print("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]")
