libclimseg_a_SOURCES += \
	src/engine/check_cases.c src/engine/check_cases.h \
	src/engine/select.c src/engine/select.h \
	src/engine/self_check.c src/engine/self_check.h \
	src/engine/trial.c src/engine/trial.h \
	src/eval/eval_source.c src/eval/eval_source.h \
	src/eval/evaluate.c src/eval/evaluate.h \
	src/eval/settings.h \
	src/events/atlas.c src/events/atlas.h \
	src/events/atlas_climate.c src/events/atlas_climate.h \
	src/events/catalogue.c src/events/catalogue.h \
	src/events/catalogue_lives.c \
	src/events/catalogue_text.c \
	src/events/census.c src/events/census.h \
	src/events/centre_linker.c src/events/centre_linker.h \
	src/events/centres.c src/events/centres.h \
	src/events/climatology.c src/events/climatology.h \
	src/events/comparison.c src/events/comparison.h \
	src/events/depth.c src/events/depth.h \
	src/events/earlier_run.c src/events/earlier_run.h \
	src/events/events.c src/events/events.h \
	src/events/fields.c src/events/fields.h \
	src/events/job.h \
	src/events/land.c src/events/land.h \
	src/events/linker.c src/events/linker.h \
	src/events/measure.c src/events/measure.h \
	src/events/output_folder.c src/events/output_folder.h \
	src/events/outputs.c src/events/outputs.h \
	src/events/overlap_linker.c src/events/overlap_linker.h \
	src/events/pairing.c src/events/pairing.h \
	src/events/passes.c src/events/passes.h \
	src/events/patches.c src/events/patches.h \
	src/events/point_sums.c src/events/point_sums.h \
	src/events/quantities.c src/events/quantities.h \
	src/events/series.c src/events/series.h \
	src/events/settings.c src/events/settings.h \
	src/events/spool.c src/events/spool.h \
	src/events/timeline.c src/events/timeline.h \
	src/events/track.h \
	src/inference/bands.c src/inference/bands.h \
	src/inference/groups.c src/inference/groups.h \
	src/inference/inference.c src/inference/inference.h \
	src/inference/member_plan.c src/inference/member_plan.h \
	src/inference/min_area.c src/inference/min_area.h \
	src/inference/model_grid.c src/inference/model_grid.h \
	src/inference/pipeline.c src/inference/pipeline.h \
	src/inference/predictor.c src/inference/predictor.h \
	src/inference/sample_plan.c src/inference/sample_plan.h \
	src/inference/tile_runner.c src/inference/tile_runner.h \
	src/inference/tiles.c src/inference/tiles.h \
	src/monitor/activity.c src/monitor/activity.h \
	src/monitor/device_times.c src/monitor/device_times.h \
	src/monitor/heartbeat.c src/monitor/heartbeat.h \
	src/monitor/last_words.c src/monitor/last_words.h \
	src/monitor/estimate.c src/monitor/estimate.h \
	src/monitor/monitor.c src/monitor/monitor.h \
	src/monitor/origin.c src/monitor/origin.h \
	src/monitor/span.h \
	src/monitor/summary.c src/monitor/summary.h \
	src/monitor/supervisor.c src/monitor/supervisor.h \
	src/monitor/timing_log.c src/monitor/timing_log.h \
	src/monitor/trace.c src/monitor/trace.h \
	src/monitor/watchdog.c src/monitor/watchdog.h \
	src/options/bindings.c \
	src/options/command.h \
	src/options/config_file.c src/options/config_file.h \
	src/options/data_options.c src/options/data_options.h \
	src/options/help.c src/options/help.h \
	src/options/internal.h \
	src/options/options.c src/options/options.h \
	src/options/program.c src/options/program.h \
	src/options/saving.c \
	src/options/stop.c src/options/stop.h \
	src/options/table.h \
	src/options/values.c \
	src/predict/dry_run.c src/predict/dry_run.h \
	src/predict/outputs.c src/predict/outputs.h \
	src/predict/predict.c src/predict/predict.h \
	src/predict/settings.h \
	src/predict/survey.c src/predict/survey.h \
	src/predict/writer.c src/predict/writer.h \
	src/report/report.c src/report/report.h \
	src/report/report_maps.c \
	src/report/training_curves.c src/report/training_curves.h \
	src/scores/agreement.c src/scores/agreement.h \
	src/scores/contest.c src/scores/contest.h \
	src/scores/results.c src/scores/results.h \
	src/scores/results_text.c \
	src/scores/score.c src/scores/score.h \
	src/scores/tally.c src/scores/tally.h \
	src/train/augment.c src/train/augment.h \
	src/train/banner.c src/train/banner.h \
	src/train/benchmark.c src/train/benchmark.h \
	src/train/data.c src/train/data.h \
	src/train/dry_run.c src/train/dry_run.h \
	src/train/feed.c src/train/feed.h \
	src/train/fingerprint.c src/train/fingerprint.h \
	src/train/journal.c src/train/journal.h \
	src/train/mlperf_log.c src/train/mlperf_log.h \
	src/train/modes.c src/train/modes.h \
	src/train/network_choice.c src/train/network_choice.h \
	src/train/output_folder.c src/train/output_folder.h \
	src/train/placement.c src/train/placement.h \
	src/train/reading.c src/train/reading.h \
	src/train/report.c src/train/report.h \
	src/train/run.h \
	src/train/runner.c src/train/runner.h \
	src/train/sampler.c src/train/sampler.h \
	src/train/saving.c \
	src/train/schedule.c src/train/schedule.h \
	src/train/session.c src/train/session.h \
	src/train/settings.c src/train/settings.h \
	src/train/start.c \
	src/train/step.c \
	src/train/trainer.c src/train/trainer.h \
	src/train/validation.c \
	src/train/warp.c src/train/warp.h

bin_PROGRAMS += climseg-train climseg-eval climseg-predict climseg-events climseg-model
climseg_train_SOURCES = src/app/train.c
climseg_eval_SOURCES = src/app/eval.c
climseg_predict_SOURCES = src/app/predict.c
climseg_events_SOURCES = src/app/events.c
climseg_model_SOURCES = \
	src/app/model.c \
	src/model/commands.h \
	src/model/convert.c \
	src/model/download.c src/model/download.h \
	src/model/fetch.c \
	src/model/info.c
climseg_model_LDADD = $(LDADD) $(FETCH_LIBS)
