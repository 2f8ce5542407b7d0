"""Made-up KFD topologies, with the values of real chips."""

CPU = {"cpu_cores_count": 16, "simd_count": 0}
RX7900 = {
    "cpu_cores_count": 0,
    "simd_count": 192,
    "simd_per_cu": 2,
    "max_waves_per_simd": 16,
    "lds_size_in_kb": 64,
    "wave_front_size": 32,
    "gfx_target_version": 110000,
    "device_id": 0x744C,
    "location_id": 1 << 8,
    "drm_render_minor": 128,
    "unique_id": 0xFEDCBA9876543210,
    "hive_id": 77665544,
    "max_engine_clk_fcompute": 2304,
}
IGPU = RX7900 | {
    "simd_count": 4,
    "gfx_target_version": 100306,
    "device_id": 0x164E,
    "location_id": 2 << 8,
    "drm_render_minor": 129,
    "unique_id": 0,
}
MI300X = RX7900 | {
    "simd_count": 1216,
    "simd_per_cu": 4,
    "wave_front_size": 64,
    "gfx_target_version": 90402,
    "device_id": 0x74A1,
    "location_id": 3 << 8,
    "drm_render_minor": 130,
    "unique_id": 0xFE00000000000001,
    "num_xcc": 8,
    "capability": 0x04000000,
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = "".join(f"{key} {value}\n" for key, value in content.items())
    path.write_text(content)


def topology(root):
    return root / "sys/class/kfd/kfd/topology"


def node(root, number):
    return topology(root) / f"nodes/{number}"


def make_sysroot(root, *nodes):
    for number, properties in enumerate(nodes):
        write(node(root, number) / "properties", properties)
    return root
