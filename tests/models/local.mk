check_PROGRAMS += tests/models/logits tests/models/test_state_dict
tests_models_test_state_dict_SOURCES = tests/models/test_state_dict.c tests/models/fuzz_torch.c
tests_models_test_state_dict_LDADD = $(UNIT_TEST_LIBS)

model_scripts = \
	tests/models/cgnet.sh \
	tests/models/cgnet_step.sh \
	tests/models/fine_tuning.sh \
	tests/models/folders.sh \
	tests/models/published.sh \
	tests/models/real_storms.sh
TESTS += $(model_scripts) tests/models/test_state_dict
FUZZERS += tests/models/fuzz_torch.c
EXTRA_DIST += $(model_scripts) tests/models/common.sh tests/models/with_pytorch.py tests/peer/cgnet.py
