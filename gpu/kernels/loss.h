// From logits to the loss, the confusion matrix and the logits' gradient.
#ifndef CS_GPU_KERNELS_LOSS_H
#define CS_GPU_KERNELS_LOSS_H

#include "gpu/kernels/values.h"

#include <stddef.h>

#define CS_SUM_INDEX(member) ((int)(offsetof(cs_loss_sums, member) / sizeof(double)))

CS_DEVICE size_t cs_logits_index(const cs_loss_arguments *loss, int sample, size_t stored_pixel) {
    return (sample * loss->stored_pixels + stored_pixel) * cs_padded(loss->classes);
}

CS_DEVICE void cs_load_logits(const cs_loss_arguments *loss, int sample, size_t own_pixel, float *logits,
                              cs_dtype dtype) {
    size_t index = cs_logits_index(loss, sample, loss->first_own_pixel + own_pixel);
    CS_UNROLL
    for (int first = 0; first < CS_MAX_CLASSES; first += CS_LANES) {
        cs_vector vector =
            first < loss->classes ? cs_load(loss->logits, index + first, dtype) : cs_vector_of(0);
        CS_EACH_LANE(lane) {
            logits[first + lane] = vector.lanes[lane];
        }
    }
}

CS_DEVICE int cs_label_at(const cs_loss_arguments *loss, int sample, size_t own_pixel) {
    bool known = loss->pass->labelled && sample < loss->pass->samples && own_pixel < loss->own_pixels;
    return known ? loss->labels[sample * loss->own_pixels + own_pixel] : (int)CS_UNLABELLED;
}

typedef struct {
    float sums[CS_LOSS_SUMS][CS_THREADS + 1]; // by thread
    unsigned confusion[CS_MAX_CLASSES][CS_MAX_CLASSES];
} cs_block_score;

CS_DEVICE void cs_score_pixel(const cs_loss_arguments *loss, int sample, size_t pixel, int thread,
                              cs_block_score *shared, cs_dtype dtype) {
    int label = cs_label_at(loss, sample, pixel);
    if (label >= loss->classes)
        return;
    float logits[CS_MAX_CLASSES], probabilities[CS_MAX_CLASSES];
    cs_load_logits(loss, sample, pixel, logits, dtype);
    float log_p = cs_softmax(logits, loss->classes, label, probabilities), p = probabilities[label];
    shared->sums[CS_SUM_INDEX(labelled)][thread] += 1;
    shared->sums[CS_SUM_INDEX(pixel_loss)][thread] += cs_pixel_loss(&loss->loss, label, p, log_p);
    shared->sums[CS_SUM_INDEX(both) + label][thread] += p;
    for (int c = 0; c < loss->classes; c++)
        shared->sums[CS_SUM_INDEX(total) + c][thread] += probabilities[c] + (float)(c == label);
    CS_ATOMIC_COUNT(&shared->confusion[label][cs_predicted_class(logits, loss->classes)]);
}

#ifndef __CUDACC__
_Static_assert(CS_THREADS == CS_MAX_CLASSES * CS_MAX_CLASSES, "one thread for each cell of the matrix");
#endif

CS_DEVICE void cs_kernel_score(const cs_loss_arguments *loss, cs_block block, cs_dtype dtype) {
    CS_SHARED cs_block_score shared;
    CS_EACH_THREAD(thread) {
        shared.confusion[thread / CS_MAX_CLASSES][thread % CS_MAX_CLASSES] = 0;
        for (int sum = 0; sum < CS_LOSS_SUMS; sum++)
            shared.sums[sum][thread] = 0;
    }
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(pixel, loss->own_pixels, block, thread) {
            cs_score_pixel(loss, block.y, pixel, thread, &shared, dtype);
        }
    }
    CS_EACH_THREAD(thread) {
        int label = thread / CS_MAX_CLASSES, predicted = thread % CS_MAX_CLASSES;
        unsigned pixels = shared.confusion[label][predicted];
        if (pixels)
            CS_ATOMIC_ADD(&loss->score->confusion[label][predicted], pixels);
        if (thread >= CS_LOSS_SUMS)
            continue;
        double total = 0;
        for (int other = 0; other < CS_THREADS; other++)
            total += shared.sums[thread][other];
        loss->partial_sums[((size_t)block.x * loss->samples + block.y) * CS_LOSS_SUMS + thread] = total;
    }
}

// One block.
CS_DEVICE void cs_kernel_finish_loss(const cs_loss_arguments *loss, cs_block block, cs_dtype dtype) {
    (void)block;
    (void)dtype;
    CS_EACH_THREAD(thread) {
        for (int sample = 0; thread == 0 && loss->pass->labelled && sample < loss->pass->samples; sample++) {
            double value = cs_loss_finish(&loss->loss, &loss->sums[sample], loss->classes,
                                          loss->progress->loss_scale, &loss->slopes[sample]);
            if (loss->first_band) {
                loss->score->loss_sum += value;
                loss->score->samples++;
            }
        }
    }
}

CS_DEVICE void cs_pixel_loss_gradient(const cs_loss_arguments *loss, int sample, size_t stored_pixel,
                                      cs_dtype dtype) {
    size_t pixel = stored_pixel - loss->first_own_pixel; // above the own rows it wraps round to a huge one
    int label = cs_label_at(loss, sample, pixel);
    float gradient[CS_MAX_CLASSES] = {0};
    if (label < loss->classes) {
        float logits[CS_MAX_CLASSES], probabilities[CS_MAX_CLASSES];
        cs_load_logits(loss, sample, pixel, logits, dtype);
        float log_p = cs_softmax(logits, loss->classes, label, probabilities);
        cs_pixel_gradient(&loss->loss, &loss->slopes[sample], loss->classes, label, probabilities, log_p,
                          gradient);
    }
    for (int first = 0; first < loss->classes; first += CS_LANES) {
        cs_vector vector;
        CS_EACH_LANE(lane) {
            vector.lanes[lane] = gradient[first + lane];
        }
        cs_put(loss->gradient, cs_logits_index(loss, sample, stored_pixel) + first, cs_pack(vector, dtype),
               dtype);
    }
}

CS_DEVICE void cs_kernel_loss_gradient(const cs_loss_arguments *loss, cs_block block, cs_dtype dtype) {
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(pixel, loss->stored_pixels, block, thread) {
            cs_pixel_loss_gradient(loss, block.y, pixel, dtype);
        }
    }
}

CS_DEVICE void cs_kernel_export_logits(const cs_loss_arguments *loss, cs_block block, cs_dtype dtype) {
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(pixel, loss->own_pixels, block, thread) {
            size_t index = cs_logits_index(loss, loss->sample, loss->first_own_pixel + pixel);
            for (int c = 0; c < loss->classes; c++)
                loss->planes[c * loss->own_pixels + pixel] = cs_load_one(loss->logits, index + c, dtype);
        }
    }
}

CS_DEVICE void cs_kernel_export_classes(const cs_loss_arguments *loss, cs_block block, cs_dtype dtype) {
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(pixel, loss->own_pixels, block, thread) {
            float logits[CS_MAX_CLASSES];
            cs_load_logits(loss, loss->sample, pixel, logits, dtype);
            ((uint8_t *)loss->planes)[pixel] = (uint8_t)cs_predicted_class(logits, loss->classes);
        }
    }
}

#endif
