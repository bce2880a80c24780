onnx_scripts = tests/onnx/commands.sh tests/onnx/pytorch.sh tests/onnx/refusals.sh tests/onnx/runtime.sh
TESTS += $(onnx_scripts)
EXTRA_DIST += $(onnx_scripts) tests/onnx/common.sh tests/onnx/export_from_pytorch.py tests/onnx/with_onnx.py

if HAVE_PROTOBUF_C
check_PROGRAMS += tests/onnx/round_trip tests/onnx/test_damage
TESTS += tests/onnx/test_damage
tests_onnx_round_trip_LDADD = $(ENGINE_TEST_LIBS)
tests_onnx_test_damage_SOURCES = tests/onnx/test_damage.c tests/onnx/fuzz_onnx.c
tests_onnx_test_damage_LDADD = $(UNIT_TEST_LIBS)
FUZZERS += tests/onnx/fuzz_onnx.c
else
EXTRA_DIST += tests/onnx/fuzz_onnx.seeds
endif
