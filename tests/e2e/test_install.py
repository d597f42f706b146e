"""The project as a packager and a library user meet it, outside the checkout."""

import re
import shutil
import subprocess

import pytest
from servers import NETWORK, needs_network
from support import BUILD, MARKET, ROOT, environment
from test_docs import FENCE, examples_in, matches, run_in_one_shell

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(outside CXX)
find_package(omnigraph 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
add_executable(manual manual.cpp)
target_link_libraries(consumer PRIVATE omnigraph::omnigraph)
target_link_libraries(manual PRIVATE omnigraph::omnigraph)
"""


def call(*argv, **options):
    done = subprocess.run(list(map(str, argv)), text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("*.deb")
    return package


@pytest.fixture(scope="module", params=["cmake", "deb"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    if request.param == "cmake":
        call("cmake", "--install", BUILD, "--prefix", folder)
        return folder
    call("dpkg-deb", "--extract", request.getfixturevalue("deb"), folder)
    return folder / "usr"


def test_everything_is_installed(prefix):
    zsh = "vendor-completions" if prefix.name == "usr" else "site-functions"
    for path in [
        "share/bash-completion/completions/omnigraph",
        "share/fish/vendor_completions.d/omnigraph.fish",
        f"share/zsh/{zsh}/_omnigraph",
        "share/doc/omnigraph/copyright",
    ]:
        assert (prefix / path).is_file()
    page = call("man", "-M", prefix / "share/man", "-w", "omnigraph-changes-poll")
    assert page.startswith(str(prefix))


def test_the_installed_headers_include_only_each_other(prefix):
    root = prefix / "include"
    included = {name for header in root.rglob("*.hpp")
                for name in re.findall(r'(?m)^#include "(.*)"', header.read_text())}
    assert included and sorted(name for name in included if not (root / name).is_file()) == []


def test_the_installed_program_runs_the_readme(prefix, tmp_path):
    docs = prefix / "share/doc/omnigraph"
    examples = examples_in((docs / "README.md").read_text())
    setup = f"PATH={prefix}/bin:/usr/bin:/bin EXAMPLES={docs}/examples"
    results = run_in_one_shell([setup, *(example.command for example in examples)], tmp_path)
    assert [code for _, code in results] == [0] * (len(examples) + 1) and examples
    for example, (output, _) in zip(examples, results[1:]):
        assert not example.output or matches(example.output, output)


@needs_network
def test_the_installed_program_hands_over_to_its_own_http_program(prefix, graph):
    serve = [prefix / "bin/omnigraph", "serve", "--store", graph.path, "--bind", "127.0.0.1:0"]
    done = subprocess.run(serve, env=environment(), text=True, capture_output=True)
    assert "no bearer token" in done.stderr


def test_the_package_depends_on_what_its_programs_load(deb):
    depends = call("dpkg-deb", "--field", deb, "Depends")
    for library in ["sqlite3", "fmt", "simdjson", "nettle", "re2", "zstd", "stdc++"]:
        assert f"lib{library}" in depends
    assert ("libcurl" in depends) == ("libpq" in depends) == NETWORK


@needs_network
@pytest.mark.parametrize("library", ["libssl", "libmicrohttpd", "libarchive", "libexpat"])
def test_a_poll_loads_no_library_of_the_server_or_of_import(library):
    assert library in call("ldd", BUILD / "omnigraph-http")
    assert library not in call("ldd", BUILD / "omnigraph")


@pytest.mark.parametrize("library", ["libcurl", "libpq"])
def test_without_a_network_library_the_build_leaves_one_program_out(library, tmp_path):
    wrapper = tmp_path / "pkg-config"
    wrapper.write_text(f'#!/bin/sh\ncase "$*" in *{library}*) exit 1; esac\nexec pkg-config "$@"\n')
    wrapper.chmod(0o755)
    build = tmp_path / "build"
    done = subprocess.run(["cmake", "-S", ROOT, "-B", build, f"-DPKG_CONFIG_EXECUTABLE={wrapper}"],
                          text=True, capture_output=True, check=True)
    assert f"{library} is missing, so omnigraph-http is left out" in " ".join(done.stderr.split())
    assert "lib/client/client.cpp" not in (build / "compile_commands.json").read_text()
    assert "omnigraph-http" not in (build / "cmake_install.cmake").read_text()


# Compiling is slow, and the package holds what CMake installs.
@pytest.mark.parametrize("prefix", ["deb"], indirect=True)
def test_outside_projects_link_the_library(prefix, market, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    shutil.copy(ROOT / "examples/consumer.cpp", tmp_path)
    blocks = dict(FENCE.findall((ROOT / "docs/library.md").read_text()))
    (tmp_path / "manual.cpp").write_text(blocks["cpp"])
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}",
         "-DCMAKE_UNITY_BUILD=ON")
    call("cmake", "--build", tmp_path / "build")
    assert call(tmp_path / "build/manual", cwd=market.folder) == "bakery 4\n0 new commits\n"

    consume = [tmp_path / "build/consumer", market.path, tmp_path / "cursor"]
    assert call(*consume).startswith("start over\ninsert Supplies cakes\n")
    assert call(*consume) == ""
    market.load((MARKET / "week-1.jsonl").read_text().splitlines()[2])
    assert call(*consume) == "insert Shop kiosk\n"
