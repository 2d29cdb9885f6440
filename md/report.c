#include "md/agenda.h"
