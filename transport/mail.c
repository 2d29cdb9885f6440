#include "transport/mail.h"

#include <stdlib.h>
#include <string.h>

rmd_mail *rmd_mail_create(unsigned peer, rmd_mail_kind kind, const void *data, size_t bytes)
{
    rmd_mail *mail = malloc(sizeof *mail + bytes);
    if (!mail)
        return NULL;
    *mail = (rmd_mail){.peer = peer, .kind = kind, .bytes = bytes};
    if (data)
        memcpy(mail->data, data, bytes);
    return mail;
}

void rmd_mailbox_push(rmd_mailbox *box, rmd_mail *mail)
{
    mail->next = NULL;
    if (box->first)
        box->last->next = mail;
    else
        box->first = mail;
    box->last = mail;
    box->count++;
}

rmd_mail *rmd_mailbox_pop(rmd_mailbox *box)
{
    rmd_mail *mail = box->first;
    if (mail) {
        box->first = mail->next;
        box->count--;
    }
    return mail;
}

void rmd_mailbox_clear(rmd_mailbox *box)
{
    while (box->first)
        free(rmd_mailbox_pop(box));
}
