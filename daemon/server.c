#include "daemon/server.h"

#include "base/inline.h"
#include "daemon/reply.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct rmd_connection {
    uv_pipe_t pipe;
    rmd_server *server;
    uint64_t ticket; /* 0 unless it waits */
    uint64_t turn;   /* when it last asked */
    unsigned writes; /* under way */
    bool reading, ended;
    size_t used;
    char text[RMD_MAX_LINE_BYTES];
} connection;

typedef struct {
    uv_write_t request;
    char text[];
} parcel;

static void advance(connection *client);

static uv_stream_t *stream_of(connection *client)
{
    return (uv_stream_t *)&client->pipe;
}

static bool is_gone(const connection *client)
{
    return uv_is_closing((const uv_handle_t *)&client->pipe);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

/* Whatever goes wrong with a client ends here, and is no concern of the run's. */
static void hang_up(connection *client)
{
    rmd_server *server = client->server;
    if (is_gone(client))
        return;
    for (size_t i = 0; i < server->count; i++)
        if (server->clients[i] == client)
            server->clients[i] = server->clients[--server->count];
    uv_close((uv_handle_t *)&client->pipe, on_closed);
}

static void on_written(uv_write_t *request, int error)
{
    connection *client = request->handle->data;
    free(request);
    client->writes--;
    if (error)
        hang_up(client);
    else
        advance(client);
}

static void write_line(connection *client, const json_t *reply)
{
    size_t bytes = json_dumpb(reply, NULL, 0, 0);
    parcel *sent = bytes > 0 ? malloc(sizeof *sent + bytes + 1) : NULL;
    if (sent && json_dumpb(reply, sent->text, bytes, 0) == bytes) {
        uv_buf_t buffer = {.base = sent->text, .len = bytes + 1};
        sent->text[bytes] = '\n';
        if (uv_write(&sent->request, stream_of(client), &buffer, 1, on_written) == 0) {
            client->writes++;
            return;
        }
    }
    free(sent);
    hang_up(client);
}

static void serve_line(connection *client, size_t bytes)
{
    rmd_server *server = client->server;
    client->turn = ++server->turns;
    json_t *reply = server->handle(server->context, client->text, bytes, &client->ticket);
    if (reply || !client->ticket)
        write_line(client, reply);
    json_decref(reply);
    client->used -= bytes;
    memmove(client->text, client->text + bytes, client->used);
}

static void refuse_long_line(connection *client)
{
    json_t *reply = rmd_reply_error("a request is one line of at most %d bytes", RMD_MAX_LINE_BYTES);
    client->used = 0;
    client->ended = true;
    write_line(client, reply);
    json_decref(reply);
}

static void lend_room(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    connection *client = handle->data;
    *buffer = (uv_buf_t){.base = client->text + client->used, .len = sizeof client->text - client->used};
}

static void on_read(uv_stream_t *stream, ssize_t bytes, const uv_buf_t *buffer)
{
    connection *client = stream->data;
    client->ended = bytes < 0;
    client->used += (size_t)RMD_MAX(bytes, 0);
    advance(client);
}

static bool is_free(const connection *client)
{
    return !is_gone(client) && client->writes == 0 && !client->ticket;
}

static void advance(connection *client)
{
    const char *end = memchr(client->text, '\n', client->used);
    if (is_free(client)) {
        if (end)
            serve_line(client, (size_t)(end - client->text) + 1);
        else if (client->used == sizeof client->text)
            refuse_long_line(client);
        else if (client->ended && client->used > 0)
            serve_line(client, client->used);
        else if (client->ended)
            hang_up(client);
    }
    bool reads = is_free(client);
    if (is_gone(client) || reads == client->reading)
        return;
    client->reading = reads;
    if ((reads ? uv_read_start(stream_of(client), lend_room, on_read) : uv_read_stop(stream_of(client))) != 0)
        hang_up(client);
}

/* The one that has been silent longest; one that waits for a reply only if all do. */
static connection *least_missed(const rmd_server *server)
{
    connection *found = server->clients[0];
    for (size_t i = 1; i < server->count; i++) {
        connection *client = server->clients[i];
        if (!client->ticket == !found->ticket ? client->turn < found->turn : !client->ticket)
            found = client;
    }
    return found;
}

static void on_connection(uv_stream_t *listener, int error)
{
    rmd_server *server = listener->data;
    if (error)
        return;
    connection *client = calloc(1, sizeof *client);
    if (!client || uv_pipe_init(listener->loop, &client->pipe, 0) != 0) {
        rmd_warn("there is no memory for another client, so the control socket takes no more");
        free(client);
        return;
    }
    if (server->count == server->room)
        hang_up(least_missed(server));
    client->pipe.data = server->clients[server->count++] = client;
    client->server = server;
    client->turn = ++server->turns;
    if (uv_accept(listener, stream_of(client)) == 0)
        advance(client);
    else
        hang_up(client);
}

/* Most descriptors must stay free for the run's own files. */
static size_t room_for_clients(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return RMD_MAX_CLIENTS;
    return RMD_MAX(1, RMD_MIN(limit.rlim_cur / 4, RMD_MAX_CLIENTS));
}

rmd_status rmd_server_open(rmd_server *server, uv_loop_t *loop, int descriptor, rmd_line_handler *handle,
                           void *context)
{
    *server = (rmd_server){.handle = handle, .context = context, .room = room_for_clients()};
    rmd_status status = RMD_UV(uv_pipe_init, loop, &server->listener, 0);
    if (status == RMD_OK)
        status = RMD_UV(uv_pipe_open, &server->listener, descriptor);
    if (status != RMD_OK) {
        close(descriptor);
        return status;
    }
    server->listener.data = server;
    return RMD_UV(uv_listen, (uv_stream_t *)&server->listener, SOMAXCONN, on_connection);
}

void rmd_server_send(rmd_server *server, uint64_t first, uint64_t last, json_t *reply, bool more)
{
    /* Backwards, since hanging up moves the last client into the gap. */
    for (size_t i = server->count; i-- > 0;) {
        connection *client = server->clients[i];
        if (client->ticket < first || client->ticket > last ||
            (more && uv_stream_get_write_queue_size(stream_of(client)) > 0))
            continue;
        if (!more)
            client->ticket = 0;
        write_line(client, reply);
    }
    json_decref(reply);
}

void rmd_server_close(rmd_server *server)
{
    while (server->count > 0)
        hang_up(server->clients[0]);
}
