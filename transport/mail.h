/* Small messages between rank 0 and the other ranks, and queues of them. The caller does the locking. */
#ifndef RMD_MAIL_H
#define RMD_MAIL_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    RMD_MAIL_HEARTBEAT,
    RMD_MAIL_NOTE,    /* to rank 0 */
    RMD_MAIL_SHARE,   /* to rank 0, a rank's share of a gather; from rank 0, a piece of the result */
    RMD_MAIL_FAILURE, /* to rank 0 */
    RMD_MAIL_DONE,    /* to rank 0: this rank has called rmd_transport_finish */
    RMD_MAIL_RULING,  /* from rank 0, and the last that it sends: how the ring ends */
    RMD_MAIL_FORMED,  /* from rank 0 of a UCX ring, and the first that it sends: every rank has joined */
    RMD_MAIL_MEMO,    /* either way */
    RMD_MAIL_KINDS,
} rmd_mail_kind;

typedef struct rmd_mail {
    struct rmd_mail *next;
    unsigned peer; /* the rank that it goes to, or came from */
    rmd_mail_kind kind;
    size_t bytes;
    unsigned char data[];
} rmd_mail;

/* Empty when zeroed. */
typedef struct {
    rmd_mail *first, *last;
    size_t count;
} rmd_mailbox;

/* Copies `data`, unless that is NULL. The caller frees the result, which is NULL when memory is short. */
rmd_mail *rmd_mail_create(unsigned peer, rmd_mail_kind kind, const void *data, size_t bytes);

/* The box becomes the owner. */
void rmd_mailbox_push(rmd_mailbox *box, rmd_mail *mail);
/* The oldest mail, which the caller frees, or NULL. */
rmd_mail *rmd_mailbox_pop(rmd_mailbox *box);
void rmd_mailbox_clear(rmd_mailbox *box);

#endif
