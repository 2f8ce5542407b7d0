"""A stand-in with the shape of rocisa's bindings. Its own maps are those in ./rocisa.json."""

import copy
import json
import subprocess
from types import SimpleNamespace


class IsaVersion:
    """Like the real one, it is no tuple, and equal versions are different keys of a dict."""

    def __init__(self):
        self._numbers = [0, 0, 0]

    def __getitem__(self, index):
        return self._numbers[index]

    def __setitem__(self, index, number):
        self._numbers[index] = number


class IsaInfo:
    def __getstate__(self):
        return self.asmCaps, self.archCaps, self.regCaps, self.asmBugs

    def __setstate__(self, state):
        self.asmCaps, self.archCaps, self.regCaps, self.asmBugs = state


class rocIsa:
    @staticmethod
    def getInstance():
        return _instance

    def init(self, arch, assemblerPath, debug=False):
        if tuple(arch) not in _infos:
            with open("rocisa.json") as file:
                maps = json.load(file)
            command = [assemblerPath, "-x", "assembler", "-target", "amdgcn-amdhsa", "-c", "-"]
            done = subprocess.run([*command, "-mcpu=gfx%d%d%x" % arch], input=b"")
            maps[0]["SupportedISA"] = int(done.returncode == 0)
            _infos[tuple(arch)] = IsaInfo()
            _infos[tuple(arch)].__setstate__(maps)

    def initMany(self, archs, assemblerPath, debug=False):
        raise NotImplementedError

    def setKernel(self, arch, wavefrontSize):
        self.isa = arch

    def getIsaInfo(self, arch):
        return _infos[tuple(arch)]

    def getData(self):
        data = {}
        for isa, info in _infos.items():
            version = IsaVersion()
            version[0], version[1], version[2] = isa
            data[version] = copy.deepcopy(info)
        return data

    def setData(self, data):
        assert all(type(version) is IsaVersion for version in data)
        _infos.clear()
        _infos.update({tuple(version): info for version, info in data.items()})


class Item:
    @property
    def asmCaps(self):
        return _infos[_instance.isa].asmCaps


_infos = {}
_instance = rocIsa()
base = SimpleNamespace(IsaVersion=IsaVersion, Item=Item)
