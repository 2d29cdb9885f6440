#include "transport/meeting.h"

#include "base/clock.h"
#include "config.h"
#include "transport/link.h"
#include "transport/thread.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOBBY_SEATS = 128, /* callers who have yet to prove the key; a newcomer ousts the oldest */
    LOGGED_REFUSALS = 8,
    TEXT_BYTES = 256,
};

static const double HANDSHAKE_SECONDS = 5;
static const double LONGEST_TICK = 0.1; /* also the pause between calls to rank 0 */
/* Rank 0 lets the others hang up first: a reset could wipe out a ruling that they have not read yet. */
static const double GOOD_PARTING_SECONDS = 10, BAD_PARTING_SECONDS = 0.5;

struct rmd_meeting {
    rmd_transport *transport;
    rmd_seat place;
    rmd_link_host host;
    int bell;
    bool has_loop, has_thread;
    pthread_t thread;
    bool formed; /* written by the thread, under the transport's lock */

    /* The rest is the thread's. */
    uv_loop_t loop;
    uv_tcp_t listener;
    uv_timer_t timer;
    uv_poll_t bell_watch;
    double timeout, started_at, ruled_at;
    rmd_link *lobby[LOBBY_SEATS];
    unsigned next_seat, refusals;
    rmd_link *call;           /* to rank 0, during the handshake */
    char setback[TEXT_BYTES]; /* why the last call failed */
    unsigned joined_count;
    rmd_link *joined[]; /* by rank */
};

static bool is_chair(const rmd_meeting *meeting)
{
    return meeting->place.rank == 0;
}

static void declare_formed(rmd_meeting *meeting)
{
    pthread_mutex_lock(&meeting->transport->lock);
    meeting->formed = true;
    pthread_cond_broadcast(&meeting->transport->changed);
    pthread_mutex_unlock(&meeting->transport->lock);
}

static void form_if_complete(rmd_meeting *meeting)
{
    unsigned ranks = meeting->transport->ranks;
    if (!is_chair(meeting) || meeting->joined_count < ranks - 1)
        return;
    declare_formed(meeting);
    for (unsigned rank = 1; rank < ranks; rank++) {
        rmd_mail *mail = rmd_mail_create(rank, RMD_MAIL_FORMED, NULL, 0);
        if (mail)
            rmd_link_send(meeting->joined[rank], mail);
        else
            rmd_council_fail(meeting->transport, RMD_MACHINE, "out of host memory for a message");
    }
}

/* What the links report. */

static bool leave_lobby(rmd_meeting *meeting, const rmd_link *link)
{
    for (unsigned seat = 0; seat < LOBBY_SEATS; seat++) {
        if (meeting->lobby[seat] == link) {
            meeting->lobby[seat] = NULL;
            return true;
        }
    }
    return false;
}

static bool is_vacant(void *owner, unsigned rank)
{
    const rmd_meeting *meeting = owner;
    return !meeting->formed && meeting->ruled_at == 0 && !meeting->joined[rank];
}

static void on_joined(void *owner, rmd_link *link)
{
    rmd_meeting *meeting = owner;
    if (!leave_lobby(meeting, link))
        meeting->call = NULL;
    meeting->joined[rmd_link_peer(link)] = link;
    meeting->joined_count++;
    form_if_complete(meeting);
}

static void on_heard(void *owner, rmd_mail *mail)
{
    rmd_meeting *meeting = owner;
    if (meeting->formed) {
        rmd_council_hear(meeting->transport, mail);
        return;
    }
    if (mail->kind == RMD_MAIL_FORMED && !is_chair(meeting))
        declare_formed(meeting);
    free(mail);
}

static void log_refusal(rmd_meeting *meeting, const rmd_link *link, const char *how)
{
    if (meeting->refusals == LOGGED_REFUSALS)
        return;
    meeting->refusals++;
    rmd_warn("turned away a caller from %s, which %s%s", rmd_address_text(rmd_link_address(link)).text, how,
             meeting->refusals == LOGGED_REFUSALS ? "; further ones go unreported" : "");
}

/* Calling again helps against a stranger on the port, and a rank 0 that is still in an earlier ring. */
static void end_call(rmd_meeting *meeting, rmd_decision decision, const char *how)
{
    meeting->call = NULL;
    snprintf(meeting->setback, sizeof meeting->setback, "%s", how);
    if (decision != RMD_MEET_WELCOME && decision != RMD_MEET_STRANGER && decision != RMD_MEET_TAKEN)
        rmd_council_fail(meeting->transport, RMD_INPUT, "cannot join the ring: rank 0 at %s %s",
                         rmd_address_text(&meeting->place.chair).text, how);
}

static void on_ended(void *owner, rmd_link *link, rmd_decision decision, const char *how)
{
    rmd_meeting *meeting = owner;
    if (link == meeting->call) {
        end_call(meeting, decision,
                 decision == RMD_MEET_TAKEN ? "has given this rank to another process" : how);
    } else if (leave_lobby(meeting, link)) {
        log_refusal(meeting, link, how);
    } else {
        meeting->joined[rmd_link_peer(link)] = NULL;
        meeting->joined_count--;
        snprintf(meeting->setback, sizeof meeting->setback, "gave up before all ranks had joined");
        if (meeting->formed)
            rmd_council_lose(meeting->transport, rmd_link_peer(link), how);
        rmd_meeting_wake(meeting);
    }
}

static void on_caller(uv_stream_t *listener, int error)
{
    rmd_meeting *meeting = listener->data;
    rmd_link *link = error ? NULL : rmd_link_accept(&meeting->host, listener);
    if (!link)
        return;
    unsigned seat = meeting->next_seat;
    meeting->next_seat = (seat + 1) % LOBBY_SEATS;
    if (meeting->lobby[seat])
        rmd_link_end(meeting->lobby[seat], "had not proved the key when its place was needed");
    meeting->lobby[seat] = link;
}

/* What the clock brings. */

static void end_if_slow(rmd_link *link)
{
    if (link && rmd_link_age(link) > HANDSHAKE_SECONDS)
        rmd_link_end(link, "does not answer");
}

static void give_up_forming(rmd_meeting *meeting)
{
    rmd_transport *transport = meeting->transport;
    char cause[2 * TEXT_BYTES] = "another rank has not joined; rank 0's log says which";
    if (is_chair(meeting)) {
        unsigned absent = 1, missing = transport->ranks - 1 - meeting->joined_count;
        while (meeting->joined[absent])
            absent++;
        int length = snprintf(cause, sizeof cause, "rank %u has not joined", absent);
        if (missing > 1)
            snprintf(cause + length, sizeof cause - (size_t)length, ", nor have %u more", missing - 1);
    } else if (!meeting->joined[0]) {
        snprintf(cause, sizeof cause, "rank 0 at %s %s", rmd_address_text(&meeting->place.chair).text,
                 meeting->setback);
    }
    rmd_council_fail(transport, RMD_PEER_LOST, "the ring did not form within ring.timeout (%g s): %s",
                     meeting->timeout, cause);
}

static void keep_forming(rmd_meeting *meeting)
{
    end_if_slow(meeting->call);
    if (rmd_now() - meeting->started_at > meeting->timeout)
        give_up_forming(meeting);
    else if (!is_chair(meeting) && !meeting->call && !meeting->joined[0])
        meeting->call = rmd_link_dial(&meeting->host, &meeting->place.chair);
}

static void send_mail(rmd_meeting *meeting)
{
    rmd_mail *mail;
    while ((mail = rmd_council_next_mail(meeting->transport))) {
        if (meeting->joined[mail->peer])
            rmd_link_send(meeting->joined[mail->peer], mail);
        else
            free(mail);
    }
}

static bool has_parted(rmd_meeting *meeting, rmd_status verdict)
{
    if (meeting->ruled_at == 0)
        meeting->ruled_at = rmd_now();
    return !is_chair(meeting) || meeting->joined_count == 0 ||
           rmd_now() - meeting->ruled_at > (verdict == RMD_OK ? GOOD_PARTING_SECONDS : BAD_PARTING_SECONDS);
}

static void attend(rmd_meeting *meeting)
{
    if (!meeting->formed) {
        if (!rmd_council_running(meeting->transport))
            uv_stop(&meeting->loop);
        return;
    }
    rmd_status verdict;
    bool ruled = rmd_council_ruled(meeting->transport, &verdict);
    send_mail(meeting);
    if (ruled && has_parted(meeting, verdict))
        uv_stop(&meeting->loop);
}

static void on_tick(uv_timer_t *timer)
{
    rmd_meeting *meeting = timer->data;
    for (unsigned seat = 0; seat < LOBBY_SEATS; seat++)
        end_if_slow(meeting->lobby[seat]);
    if (meeting->formed)
        rmd_council_tick(meeting->transport);
    else
        keep_forming(meeting);
    attend(meeting);
}

static void on_bell(uv_poll_t *watch, int error, int events)
{
    (void)error, (void)events;
    rmd_meeting *meeting = watch->data;
    rmd_bell_silence(meeting->bell);
    attend(meeting);
}

/* The life cycle. */

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void close_loop(rmd_meeting *meeting)
{
    rmd_link_close(meeting->call);
    for (unsigned seat = 0; seat < LOBBY_SEATS; seat++)
        rmd_link_close(meeting->lobby[seat]);
    for (unsigned rank = 0; rank < meeting->transport->ranks; rank++)
        rmd_link_close(meeting->joined[rank]);
    uv_walk(&meeting->loop, close_handle, NULL);
    uv_run(&meeting->loop, UV_RUN_DEFAULT);
    int error = uv_loop_close(&meeting->loop);
    if (error)
        rmd_warn("uv_loop_close: %s", uv_strerror(error));
    meeting->has_loop = false;
}

static void *run(void *argument)
{
    rmd_meeting *meeting = argument;
    form_if_complete(meeting);
    uv_run(&meeting->loop, UV_RUN_DEFAULT);
    rmd_council_adjourn(meeting->transport);
    close_loop(meeting);
    return NULL;
}

static rmd_status start_listening(rmd_meeting *meeting)
{
    int error = uv_tcp_init(&meeting->loop, &meeting->listener);
    meeting->listener.data = meeting;
    if (!error)
        error = uv_tcp_bind(&meeting->listener, &meeting->place.own.any, 0);
    if (!error)
        error = uv_listen((uv_stream_t *)&meeting->listener, LOBBY_SEATS, on_caller);
    if (!error)
        return RMD_OK;
    const char *hint = error == UV_EADDRINUSE      ? "; is this rank running already?"
                       : error == UV_EADDRNOTAVAIL ? "; are ring.nodes and --rank right for this host?"
                                                   : "";
    return RMD_FAIL(hint[0] || error == UV_EACCES ? RMD_INPUT : RMD_MACHINE,
                    "rank %u cannot listen on %s: %s%s", meeting->place.rank,
                    rmd_address_text(&meeting->place.own).text, uv_strerror(error), hint);
}

static rmd_status open_loop(rmd_meeting *meeting)
{
    double tick = ceil(1000 * fmin(meeting->transport->council.beat / 2, LONGEST_TICK));
    int error = uv_loop_init(&meeting->loop);
    meeting->has_loop = !error;
    if (!error)
        error = uv_timer_init(&meeting->loop, &meeting->timer);
    if (!error)
        error = uv_timer_start(&meeting->timer, on_tick, 0, (uint64_t)fmax(tick, 1));
    if (!error)
        error = uv_poll_init(&meeting->loop, &meeting->bell_watch, meeting->bell);
    if (!error)
        error = uv_poll_start(&meeting->bell_watch, UV_READABLE, on_bell);
    meeting->timer.data = meeting->bell_watch.data = meeting;
    return error ? RMD_FAIL(RMD_MACHINE, "cannot start the ring's event loop: %s", uv_strerror(error))
                 : RMD_OK;
}

rmd_status rmd_meeting_create(rmd_transport *transport, const rmd_seat *place, const rmd_secret *key,
                              rmd_meeting **out)
{
    rmd_meeting *meeting = *out = calloc(1, sizeof *meeting + transport->ranks * sizeof(rmd_link *));
    if (!meeting)
        return RMD_NO_MEMORY();
    meeting->transport = transport;
    meeting->place = *place;
    meeting->host = (rmd_link_host){
        .loop = &meeting->loop,
        .key = *key,
        .self = {.rank = place->rank,
                 .ranks = transport->ranks,
                 .rails = transport->rails,
                 .version = PACKAGE_VERSION},
        .owner = meeting,
        .is_vacant = is_vacant,
        .joined = on_joined,
        .heard = on_heard,
        .ended = on_ended,
    };
    snprintf(meeting->setback, sizeof meeting->setback, "is out of reach");
    RMD_TRY(rmd_bell_create(&meeting->bell));
    RMD_TRY(open_loop(meeting));
    return start_listening(meeting);
}

rmd_status rmd_meeting_form(rmd_meeting *meeting, double timeout)
{
    rmd_transport *transport = meeting->transport;
    meeting->timeout = timeout;
    meeting->started_at = rmd_now();
    RMD_TRY(rmd_thread_start(&meeting->thread, "ring meeting", run, meeting));
    meeting->has_thread = true;
    pthread_mutex_lock(&transport->lock);
    while (!meeting->formed && !transport->council.ruled)
        pthread_cond_wait(&transport->changed, &transport->lock);
    rmd_status status = meeting->formed ? RMD_OK : transport->council.verdict;
    pthread_mutex_unlock(&transport->lock);
    return status;
}

void rmd_meeting_wake(rmd_meeting *meeting)
{
    if (meeting->bell >= 0)
        rmd_bell_ring(meeting->bell);
}

void rmd_meeting_destroy(rmd_meeting *meeting)
{
    if (!meeting)
        return;
    if (meeting->has_thread)
        pthread_join(meeting->thread, NULL);
    if (meeting->has_loop)
        close_loop(meeting);
    if (meeting->bell >= 0)
        close(meeting->bell);
    sodium_memzero(&meeting->host.key, sizeof meeting->host.key);
    free(meeting);
}
