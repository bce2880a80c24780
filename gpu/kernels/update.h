// Kernels over the flat parameters: filters to and from cuDNN's layout, and the optimiser for all tensors
// at once. Whether a step is skipped is decided here, so the host never waits to find out.
#ifndef CS_GPU_KERNELS_UPDATE_H
#define CS_GPU_KERNELS_UPDATE_H

#include "gpu/kernels/values.h"

CS_DEVICE void cs_kernel_pack(const cs_filter_arguments *filter, cs_block block, cs_dtype dtype) {
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(index, filter->count, block, thread) {
            int32_t position = filter->position[index];
            if (position != CS_NONE)
                cs_store_one(filter->packed, position, filter->flat[index], dtype);
        }
    }
}

CS_DEVICE void cs_kernel_collect(const cs_filter_arguments *filter, cs_block block, cs_dtype dtype) {
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(index, filter->count, block, thread) {
            int32_t position = filter->position[index];
            if (position != CS_NONE)
                filter->flat[index] += cs_load_one(filter->packed, position, dtype);
        }
    }
}

CS_DEVICE void cs_add_sums(cs_parameter_sums *sums, cs_parameter_sums terms) {
    sums->gg += terms.gg;
    sums->gw += terms.gw;
    sums->ww += terms.ww;
}

// Leaves the sum of the threads' entries in the first.
CS_DEVICE void cs_fold_sums(cs_parameter_sums *shared) {
    for (int half = CS_THREADS / 2; half > 0; half /= 2) {
        CS_EACH_THREAD(thread) {
            if (thread < half)
                cs_add_sums(&shared[thread], shared[thread + half]);
        }
    }
}

CS_DEVICE void cs_sum_chunks(const cs_update_arguments *update, int first, int count,
                             cs_parameter_sums *shared) {
    CS_EACH_THREAD(thread) {
        cs_parameter_sums sums = {0, 0, 0};
        for (int chunk = thread; chunk < count; chunk += CS_THREADS)
            cs_add_sums(&sums, update->sums[first + chunk]);
        shared[thread] = sums;
    }
    cs_fold_sums(shared);
}

CS_DEVICE void cs_kernel_norms(const cs_update_arguments *update, cs_block block, cs_dtype dtype) {
    (void)dtype;
    const cs_chunk chunk = update->chunks[block.x];
    CS_SHARED cs_parameter_sums shared[CS_THREADS];
    CS_EACH_THREAD(thread) {
        cs_parameter_sums sums = {0, 0, 0};
        for (int i = thread; i < chunk.count; i += CS_THREADS) {
            double g = update->gradient[chunk.offset + i], w = update->parameters[chunk.offset + i];
            cs_parameter_sums terms = {g * g, g * w, w * w};
            cs_add_sums(&sums, terms);
        }
        shared[thread] = sums;
    }
    cs_fold_sums(shared);
    CS_EACH_THREAD(thread) {
        if (thread > 0)
            continue;
        update->sums[block.x] = shared[0];
        update->sums[block.x].gg = cs_counted_squares(shared[0].gg, update->chunked[chunk.parameter].frozen);
    }
}

CS_DEVICE void cs_decide_update(const cs_update_arguments *update, bool finite, cs_dtype dtype) {
    cs_update_state *state = update->state;
    cs_optimizer_progress *progress = update->progress;
    int64_t samples = state->samples;
    state->divisor = (double)samples * progress->loss_scale;
    state->unscale = 1 / progress->loss_scale;
    state->admitted = cs_update_admit(progress, dtype, finite);
    if (update->lag && state->admitted) {
        samples = progress->lagged_samples;
        progress->lagged_samples = state->samples;
        state->divisor = (double)samples;
    }
    state->applies = state->admitted && samples > 0;
    progress->updates += state->applies;
}

// One block. Only float16 looks at the sums.
CS_DEVICE void cs_kernel_admit(const cs_update_arguments *update, cs_block block, cs_dtype dtype) {
    (void)block;
    CS_SHARED cs_parameter_sums shared[CS_THREADS];
    cs_sum_chunks(update, 0, dtype == CS_FLOAT16 ? update->chunk_count : 0, shared);
    CS_EACH_THREAD(thread) {
        if (thread == 0)
            cs_decide_update(update, isfinite(shared[0].gg), dtype);
    }
}

CS_DEVICE void cs_kernel_prepare(const cs_update_arguments *update, cs_block block, cs_dtype dtype) {
    (void)dtype;
    const cs_chunked_parameter parameter = update->chunked[block.x];
    CS_SHARED cs_parameter_sums all[CS_THREADS], own[CS_THREADS];
    cs_sum_chunks(update, 0, update->optimizer.clip_norm > 0 ? update->chunk_count : 0, all);
    cs_sum_chunks(update, parameter.first_chunk, parameter.chunks, own);
    CS_EACH_THREAD(thread) {
        if (thread > 0 || !update->state->applies)
            continue;
        if (update->trust_stage) {
            cs_parameter_step step = {(float)cs_lamb_trust(own[0].ww, own[0].gg), 0, 0, 0, 0};
            update->steps[block.x] = step;
        } else {
            double factor = cs_gradient_factor(&update->optimizer, all[0].gg, update->state->divisor);
            update->steps[block.x] =
                cs_parameter_step_of(&update->optimizer, &own[0], parameter.is_filter, parameter.frozen,
                                     factor, update->state->rate, update->progress->updates);
        }
    }
}

CS_DEVICE void cs_advance_value(const cs_update_arguments *update, const cs_parameter_step *step, float rate,
                                size_t index, cs_dtype dtype) {
    cs_optimizer_kind kind = update->trust_stage ? CS_SGD : update->optimizer.kind;
    float weight = update->parameters[index];
    int32_t position = update->position[index];
    float m = update->first_moment[index], v = update->second_moment[index];
    float direction = cs_update_direction(kind, step, update->gradient[index], weight, &m, &v);
    update->first_moment[index] = m;
    update->second_moment[index] = v;
    update->gradient[index] = kind == CS_LAMB ? direction : 0;
    if (kind == CS_LAMB)
        return;
    weight -= rate * direction;
    update->parameters[index] = weight;
    if (position != CS_NONE)
        cs_store_one(update->filters, position, weight, dtype);
}

// With a lag, `gradient` is the one that waited, and a skipped step leaves it waiting.
CS_DEVICE void cs_kernel_advance(const cs_update_arguments *update, cs_block block, cs_dtype dtype) {
    const cs_chunk chunk = update->chunks[block.x];
    const cs_update_state state = *update->state;
    const cs_parameter_step step = update->steps[chunk.parameter];
    CS_EACH_THREAD(thread) {
        for (int i = thread; i < chunk.count; i += CS_THREADS) {
            if (state.applies)
                cs_advance_value(update, &step, state.rate, chunk.offset + i, dtype);
            else if (!update->lag)
                update->gradient[chunk.offset + i] = 0;
            if (update->average && state.average_share > 0)
                update->average[chunk.offset + i] =
                    cs_averaged(update->average[chunk.offset + i], update->parameters[chunk.offset + i],
                                state.average_share);
        }
    }
}

CS_DEVICE void cs_kernel_hand_over(const cs_update_arguments *update, cs_block block, cs_dtype dtype) {
    (void)dtype;
    const cs_chunk chunk = update->chunks[block.x];
    const cs_update_state state = *update->state;
    CS_EACH_THREAD(thread) {
        for (int i = thread; i < chunk.count; i += CS_THREADS) {
            if (state.admitted)
                update->lagged[chunk.offset + i] = update->gradient[chunk.offset + i] * (float)state.unscale;
            update->gradient[chunk.offset + i] = 0;
        }
    }
}

#endif
