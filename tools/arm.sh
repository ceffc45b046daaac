#!/usr/bin/env bash
# tools/arm.sh PYTHON arm64|armhf
# Unpacks Debian's Python for that architecture under build/, cross-compiles the project for it, and writes
# build/ARCHITECTURE/python, which runs it under qemu-user. Nothing is installed.
set -euo pipefail
python=$1 architecture=$2
case $architecture in
arm64) triplet=aarch64-linux-gnu qemu=qemu-aarch64 ;;
armhf) triplet=arm-linux-gnueabihf qemu=qemu-arm ;;
*) echo "the architecture must be arm64 or armhf" >&2 && exit 2 ;;
esac
if ! command -v "$qemu" >/dev/null || ! command -v "$triplet-gcc" >/dev/null; then
    echo "First: sudo apt install qemu-user gcc-$triplet libc6-dev-$architecture-cross" >&2
    exit 2
fi
home=$PWD/build/$architecture
root=$home/root

if [[ ! -e $home/unpacked ]]; then
    mkdir -p "$root" "$home/apt/lists/partial" "$home/apt/archives/partial"
    touch "$home/apt/status"
    apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State=$home/apt" -o "Dir::State::status=$home/apt/status" -o "Dir::Cache=$home/apt"
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update || echo "Some package lists could not be fetched; trying with the others."
    "${apt[@]}" install --download-only --no-install-recommends libpython3-dev \
        python3-{numpy,serial,tomli,pytest,pytest-timeout,hypothesis}
    for package in "$home"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
    touch "$home/unpacked"
fi

headers=$(echo "$root"/usr/include/python3.*)
libraries=$root/usr/lib/$triplet
cat >"$home/python" <<END
#!/bin/sh
exec $qemu -L '$root' -E 'LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack' \\
    -U PYTHONDONTWRITEBYTECODE -E 'PYTHONHOME=$root/usr' -E 'PYTHONPATH=$home/lib' -0 "\$0" '$root/usr/bin/python3' "\$@"
END
chmod +x "$home/python"

CC=$triplet-gcc LDSHARED="$triplet-gcc -shared" SETUPTOOLS_EXT_SUFFIX=.so \
    CFLAGS="-DNDEBUG -fwrapv -I'$headers' -idirafter '$root/usr/include'" \
    "$python" setup.py --quiet build --build-lib "$home/lib" --build-temp "$home/objects" >/dev/null
