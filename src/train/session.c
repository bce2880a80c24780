#include "src/train/session.h"

#include <stdlib.h>

bool cs_session_summarise(const cs_session *session, cs_journal *journal, const cs_work_done *work,
                          cs_error *error) {
    char *table = NULL;
    bool ok = cs_monitor_finish(session->monitor, work, &table, error);
    if (table)
        cs_journal_say(journal, "%s", table);
    free(table);
    return ok;
}

void cs_session_grid(const cs_session *session, int *height, int *width) {
    const cs_train_settings *settings = session->settings;
    const cs_int_list *size = settings->crop.count ? &settings->crop : &settings->grid;
    *height = size->count ? size->values[0] : 768;
    *width = size->count ? size->values[1] : 1152;
}
