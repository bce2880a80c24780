EXTRA_DIST += \
	bench/archives.py \
	bench/beside_peers.py \
	bench/events.sh \
	bench/rivers.py \
	bench/feeding.sh \
	bench/measure.py bench/peak.c \
	bench/python_call.py \
	bench/reader.sh \
	bench/reader_peer.py \
	bench/scaling_common.sh \
	bench/scaling_cores.sh \
	bench/scaling_link.sh \
	bench/scaling_projection.py \
	bench/sizes.py \
	bench/spread.sh \
	bench/time_chunks.sh \
	bench/whole_job.py
