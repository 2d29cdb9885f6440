#include "daemon/keeper.h"

#include "base/clock.h"
#include "base/log.h"
#include "daemon/directory.h"
#include "daemon/history.h"

static rmd_status commit(rmd_keeper *keeper, int64_t step)
{
    const rmd_outline *outline = keeper->ledger->outline;
    json_t *ledger = NULL;
    RMD_TRY(rmd_clerk_await(keeper->planner->clerk, step, step == keeper->planner->closed_step));
    RMD_TRY(rmd_ledger_save(keeper->ledger, &ledger));
    RMD_TRY(rmd_history_update(keeper->history, ledger));
    rmd_manifest manifest = {.step = step,
                             .time = rmd_time_at(outline, step),
                             .model = outline->model,
                             .slices = outline->slices,
                             .run = keeper->history};
    RMD_TRY(rmd_checkpoint_commit(keeper->writer, &manifest));
    rmd_keeper_close(keeper);
    keeper->written++;
    keeper->seconds += rmd_now() - keeper->began;
    return rmd_directory_prune(keeper->c->output.directory, (size_t)keeper->c->output.checkpoint_keep);
}

rmd_status rmd_keeper_save(rmd_keeper *keeper, const rmd_block_header *header, const void *payload)
{
    char path[PATH_MAX];
    if (!keeper->writer) {
        keeper->began = rmd_now();
        RMD_TRY(rmd_entry_prepare(keeper->c->output.directory, RMD_CHECKPOINTS, header->step, path));
        RMD_TRY(rmd_checkpoint_begin(path, header->slices, &keeper->writer));
    }
    RMD_TRY(rmd_checkpoint_add(keeper->writer, header, payload));
    return ++keeper->added == header->slices ? commit(keeper, header->step) : RMD_OK;
}

void rmd_keeper_close(rmd_keeper *keeper)
{
    rmd_checkpoint_writer_destroy(keeper->writer);
    keeper->writer = NULL;
    keeper->added = 0;
}
