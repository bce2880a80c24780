// Kernels over channels: the second stage of sums, and batch normalisation's coefficients.
#ifndef CS_GPU_KERNELS_CHANNELS_H
#define CS_GPU_KERNELS_CHANNELS_H

#include "gpu/kernels/values.h"

CS_DEVICE void cs_kernel_total(const cs_total_arguments *total, cs_block block, cs_dtype dtype) {
    (void)dtype;
    const cs_total_job job = total->jobs[block.x];
    const int first = block.y * CS_LANES, groups = CS_THREADS / CS_LANES;
    if (first >= job.values)
        return;
    CS_SHARED double shared[CS_THREADS];
    CS_EACH_THREAD(thread) {
        int value = first + thread % CS_LANES;
        double sum = 0;
        for (int part = thread / CS_LANES; part < job.blocks && value < job.values; part += groups)
            sum += job.partial_sums[(size_t)part * job.values + value];
        shared[thread] = sum;
    }
    CS_EACH_THREAD(thread) {
        if (thread >= CS_LANES || first + thread >= job.values)
            continue;
        double sum = 0;
        for (int group = 0; group < groups; group++)
            sum += shared[group * CS_LANES + thread];
        if (job.totals)
            job.totals[first + thread] = sum;
        if (job.gradient)
            job.gradient[first + thread] += (float)sum;
    }
}

// The raw tensor lacks the bias, which the mean would only take away again.
CS_DEVICE void cs_channel_statistics(const cs_norm_arguments *norm, size_t channel) {
    const float bias = norm->bias ? norm->bias[channel] : 0;
    double mean = norm->running_mean[channel] - bias;
    double variance = norm->running_variance[channel];
    if (norm->totals) {
        const double count = norm->pixels * norm->pass->samples, keep = norm->momentum;
        mean = norm->totals[channel] / count;
        variance = norm->totals[norm->channels + channel] / count - mean * mean;
        variance = variance < 0 ? 0 : variance;
        double unbiased = variance * count / CS_MAX(count - 1, 1.0);
        norm->running_mean[channel] =
            (float)(keep * norm->running_mean[channel] + (1 - keep) * (mean + bias));
        norm->running_variance[channel] =
            (float)(keep * norm->running_variance[channel] + (1 - keep) * unbiased);
    }
    double inverse = 1 / sqrt(variance + norm->epsilon), scale = norm->gamma[channel] * inverse;
    norm->moments[channel] = mean;
    norm->moments[norm->channels + channel] = inverse;
    norm->scale[channel] = (float)scale;
    norm->shift[channel] = (float)(norm->beta[channel] - mean * scale);
}

CS_DEVICE void cs_kernel_statistics(const cs_norm_arguments *norm, cs_block block, cs_dtype dtype) {
    (void)dtype;
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(channel, norm->channels, block, thread) {
            cs_channel_statistics(norm, channel);
        }
    }
}

// The raw tensor's gradient is scale x g + slope x raw + shift.
CS_DEVICE void cs_channel_gradient(const cs_norm_arguments *norm, size_t channel) {
    double count = norm->pixels * norm->pass->samples;
    double mean = norm->moments[channel], inverse = norm->moments[norm->channels + channel];
    double by_beta = norm->totals[channel];
    double by_gamma = (norm->totals[norm->channels + channel] - mean * by_beta) * inverse;
    double scale = norm->gamma[channel] * inverse, slope = -scale * inverse * by_gamma / count;
    norm->scale[channel] = (float)scale;
    norm->slope[channel] = (float)slope;
    norm->shift[channel] = (float)(-scale * by_beta / count - slope * mean);
    if (norm->gamma_gradient) {
        norm->gamma_gradient[channel] += (float)by_gamma;
        norm->beta_gradient[channel] += (float)by_beta;
    }
}

CS_DEVICE void cs_kernel_statistics_gradient(const cs_norm_arguments *norm, cs_block block, cs_dtype dtype) {
    (void)dtype;
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(channel, norm->channels, block, thread) {
            cs_channel_gradient(norm, channel);
        }
    }
}

#endif
