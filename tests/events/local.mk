EVENTS_TESTS = \
	tests/events/best_tracks.sh \
	tests/events/climate.sh \
	tests/events/real.sh \
	tests/events/rivers.sh \
	tests/events/tracking.sh \
	tests/events/vitals.sh

TESTS += $(EVENTS_TESTS)
EXTRA_DIST += $(EVENTS_TESTS) tests/events/common.sh tests/events/format1/climatology.nc
EXTRA_DIST += tests/events/climate.py tests/events/plain_rivers.py tests/events/rivers.py tests/events/storms.py
EXTRA_DIST += tests/events/track_scores.py tests/events/tracking.py tests/events/vitals.py
