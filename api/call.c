#include "api/call.h"

#include "gpu/cuda_backend.h"

#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <omp.h>

typedef struct {
    fenv_t arithmetic; // simulations trap on NaN, which marks a missing value here, and flush small numbers
    locale_t locale;
    int threads, error_number;
    void *cuda_context;
    cs_guard *guard;
} thread_state;

typedef struct {
    cs_guard guard; // its `context` is this
    const cs_call_settings *settings;
    thread_state host;
} call;

static _Thread_local cs_error last_error;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names, by which every free() of the library comes
// here
void __real_free(void *block);

void __wrap_free(void *block) {
    const cs_guard *guard = cs_guard_current();
    if (guard)
        cs_ledger_remove_block(guard->ledger, block);
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)

static thread_state capture(const call *self) {
    thread_state state = {.error_number = errno};
    fegetenv(&state.arithmetic);
    state.locale = uselocale((locale_t)0);
    state.threads = omp_get_max_threads();
    state.cuda_context = self->settings->may_use_gpu ? cs_cuda_current_context() : NULL;
    state.guard = cs_guard_current();
    return state;
}

static void apply(const call *self, const thread_state *state) {
    cs_guard_replace(state->guard);
    if (self->settings->may_use_gpu)
        cs_cuda_make_current(state->cuda_context);
    omp_set_num_threads(state->threads);
    uselocale(state->locale);
    fesetenv(&state->arithmetic);
    errno = state->error_number;
}

// OpenMP's other threads are the host's too. `depth` counts the calls that a callback has made within a call.
static _Thread_local struct {
    int depth;
    fenv_t arithmetic;
} borrowed;

static void borrow_threads(int threads) {
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() > 0 && borrowed.depth++ == 0) {
        fegetenv(&borrowed.arithmetic);
        fesetenv(FE_DFL_ENV);
    }
}

// A thread that was started in between takes after the caller's.
static void return_threads(int threads, const fenv_t *callers) {
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() > 0 && borrowed.depth == 0)
        fesetenv(callers);
    else if (omp_get_thread_num() > 0 && --borrowed.depth == 0)
        fesetenv(&borrowed.arithmetic);
}

void cs_call_back(void (*code)(void *context), void *context) {
    const call *self = cs_guard_current()->context;
    const thread_state own = capture(self);
    apply(self, &self->host);
    code(context);
    apply(self, &own);
}

typedef struct {
    const cs_call_settings *settings;
    bool is_warning;
    const char *text;
} log_line;

static void pass_line(void *context) {
    const log_line *line = context;
    line->settings->log(line->settings->log_context, line->is_warning, line->text);
}

static void say(void *context, bool is_warning, const char *text) {
    const call *self = context;
    if (self->settings->log)
        cs_call_back(pass_line, &(log_line){self->settings, is_warning, text});
}

static climseg_status run(cs_guard *guard, bool (*work)(void *context, cs_error *error), void *context) {
    if (setjmp(guard->way_out))
        return CLIMSEG_NO_MEMORY;
    if (work(context, guard->error))
        return CLIMSEG_OK;
    return guard->error->status == CS_EXIT_USAGE    ? CLIMSEG_INVALID
           : guard->error->status == CS_RANK_BROKEN ? CLIMSEG_BROKEN
                                                    : CLIMSEG_FAILED;
}

climseg_status cs_call(const cs_call_settings *settings, bool (*work)(void *context, cs_error *error),
                       void *context) {
    cs_error error = {.status = CS_EXIT_FAILED};
    call self = {{settings->ledger, say, &self, {settings->world}, 1, .error = &error}, .settings = settings};
    self.host = capture(&self);
    if (settings->computes)
        borrow_threads(settings->threads);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    uselocale(plain);
    fesetenv(FE_DFL_ENV);
    omp_set_num_threads(settings->threads);
    if (settings->cuda_context)
        cs_cuda_make_current(settings->cuda_context);
    cs_guard_replace(&self.guard);

    const climseg_status status = run(&self.guard, work, context);
    if (status != CLIMSEG_OK)
        last_error = error;

    if (plain) {
        uselocale(self.host.locale);
        freelocale(plain);
    }
    if (settings->computes)
        return_threads(settings->threads, &self.host.arithmetic);
    apply(&self, &self.host);
    return status;
}

climseg_status cs_refuse_call(const char *message) {
    cs_error_set(&last_error, CS_EXIT_USAGE, "%s", message);
    return CLIMSEG_INVALID;
}

const char *climseg_error(void) {
    return last_error.message;
}
