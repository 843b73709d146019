#!/usr/bin/env bash
# Runs this checkout on the Windows build of Python, under Wine.
#   scripts/wine.sh setup             make a Wine prefix with Python and the dependencies
#   scripts/wine.sh test [ARGS...]    run pytest
#   scripts/wine.sh python ARGS...    run python.exe, as in: python -m minichat ask --provider demo Hi
#   scripts/wine.sh stop              stop this prefix's Wine server, and no other
# It needs micromamba, pip, and Debian's wine, wine64 and binutils-mingw-w64-x86-64.
# WINE_ROOT moves the folder that it fills.
set -euo pipefail
script=$(realpath "$0")
cd "$(dirname "$script")/.."
root=${WINE_ROOT:-${XDG_CACHE_HOME:-$HOME/.cache}/minichat-wine}
python=$root/prefix/drive_c/py
export WINEPREFIX=$root/prefix WINEDEBUG=${WINEDEBUG:--all} WINEPATH='C:\py;C:\py\Library\bin'
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=' DISPLAY= LC_ALL=C.UTF-8

install_python() {
    # 3.11, since the platform module of 3.12 asks WMI, which crashes Wine 8.
    micromamba create -y -q -r "$root/mamba" -p "$python" --platform win-64 -c conda-forge python=3.11
    rm -rf "$python/lib" # a Unix-style twin of Lib, which Wine could pick instead
}

install_dependencies() {
    local packages=$python/Lib/site-packages
    rm -rf "$root/wheel"
    python3 -m pip -q wheel --no-deps -w "$root/wheel" .
    # pip reads markers for the system that it runs on, so what only Windows needs is named here.
    python3 -m pip -q install --upgrade --no-compile --target "$packages" \
        --platform win_amd64 --python-version 3.11 --only-binary=:all: \
        "$(echo "$root"/wheel/*.whl)[test]" colorama pywin32 tzdata
    # The checkout takes the wheel's place, also in processes that tests start.
    rm -rf "$packages/minichat"
    echo "Z:$PWD" >"$packages/checkout.pth"
}

# Libraries written in Rust get random bytes from a DLL that Wine 8 lacks. This one passes the call on.
add_missing_dll() {
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$root/random.def"
    x86_64-w64-mingw32-as -o "$root/empty.o" /dev/null
    x86_64-w64-mingw32-ld --shared -e 0 "$root/empty.o" "$root/random.def" \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}

# Wine can't hand every kind of Unix file to a program, so it gets pipes.
run() { : | env -u PYTHONPATH wine "$python/python.exe" "$@" 2>&1 | cat; }

case ${1:-} in
setup)
    mkdir -p "$root"
    [ -d "$WINEPREFIX" ] || { wineboot -i && wine winecfg -v win10; }
    [ -e "$python/python.exe" ] || install_python
    [ -e "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" ] || add_missing_dll
    install_dependencies
    ;;
test) run -m pytest -q -p no:cacheprovider "${@:2}" ;;
python) run "${@:2}" ;;
stop) wineserver -k ;;
*) sed -n '2,8p' "$script"; exit 2 ;;
esac
