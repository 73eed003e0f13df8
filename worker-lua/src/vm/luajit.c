// What the realm needs of LuaJIT beyond its public API. build.rs patches in the calls of the
// first seven functions, and luajit.rs declares the rest.

#include "lj_obj.h"

int gmod_is_private(lua_State *L, lua_Debug *frame);
void gmod_check_match(lua_State *L);
int gmod_sweep_alike(global_State *g, GCRef *link, uint32_t *limit);
int gmod_triple_get(lua_State *L);
int gmod_triple_set(lua_State *L);
int gmod_triple_new(lua_State *L);
int gmod_triple_arith(lua_State *L, MMS operation);

#ifndef GMOD_DECLARATIONS

#include "lj_cdata.h"
#include "lj_dispatch.h"
#include "lj_err.h"
#include "lj_gc.h"
#include "lj_meta.h"
#include "lj_strscan.h"

// A signal handler may touch these.
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))

// Whether a frame is the engine's. Asked here, no script can run between the question and the use.
int gmod_is_private(lua_State *L, lua_Debug *frame) {
  static const char mark[] = "=[engine] ";
  return !lua_getinfo(L, "S", frame) || frame->what[0] == 'C' || !strncmp(frame->source, mark, sizeof mark - 1);
}

// ---- The watchdog

PER_THREAD volatile int is_overdue;
PER_THREAD uintptr_t stack_floor;
PER_THREAD struct { lua_Hook function; int mask, count; } scripts_hook;

// Has `hook` called before the next instruction. The script's own hook is put aside meanwhile.
void gmod_interrupt(lua_State *L, lua_Hook hook, int overdue) {
  global_State *g = G(L);
  if (g->hookf != hook) {
    scripts_hook.function = g->hookf;
    scripts_hook.mask = g->hookmask & HOOK_EVENTMASK;
    scripts_hook.count = g->hookcstart;
  }
  lua_sethook(L, hook, LUA_MASKCOUNT, 1);
  if (overdue) {
    is_overdue = 1;
    // No hook would run inside a hook, a finalizer, or the handler of an error that a hook raised.
    if (!(g->hookmask & HOOK_VMEVENT)) hook_leave(g);
  }
}

// Undoes gmod_interrupt, if that is in force.
void gmod_resume(lua_State *L, lua_Hook hook) {
  is_overdue = 0;
  if (G(L)->hookf == hook) lua_sethook(L, scripts_hook.function, scripts_hook.mask, scripts_hook.count);
}

void gmod_set_stack_floor(uintptr_t address) { stack_floor = address; }

// LuaJIT does not count the native stack, which nested coroutines and gsub callbacks use up.
int gmod_is_stack_low(void) { return (uintptr_t)__builtin_frame_address(0) < stack_floor; }

void gmod_check_match(lua_State *L) {
  if (is_overdue) lj_err_callermsg(L, "stopped by the watchdog");
  if (gmod_is_stack_low()) lj_err_callermsg(L, "C stack overflow");
}

static void disarm(global_State *g, GCobj *object) {
  if (object->gch.gct != ~LJ_TUDATA) return;
  cTValue *finalizer = lj_meta_fastg(g, tabref(object->ud.metatable), MM_gc);
  if (finalizer && !(tvisfunc(finalizer) && iscfunc(funcV(finalizer)))) setgcrefnull(object->ud.metatable);
}

// Leaves only the finalizers that are written in C, so that closing the state runs no script.
void gmod_drop_finalizers(lua_State *L) {
  global_State *g = G(L);
  GCobj *last = gcref(g->gc.mmudata), *object;
  for (object = gcref(mainthread(g)->nextgc); object; object = gcnext(object)) disarm(g, object);
  if ((object = last)) do disarm(g, object = gcnext(object)); while (object != last);
}

// ---- The collector

// In memory.rs.
void *gmod_allocate(void *ledger, void *block, size_t old_size, size_t new_size);
typedef struct { GCobj *rest; size_t count; } Released;
Released gmod_release_alike(void *ledger, GCobj *first, size_t size, size_t limit);

// Its walk relies on these: the link, and then four bytes of colour, type and ctype.
LJ_STATIC_ASSERT(sizeof(GCRef) == 8 && offsetof(GCcdata, nextgc) == 0 && offsetof(GCcdata, marked) == 8);
LJ_STATIC_ASSERT(offsetof(GCcdata, ctypeid) + sizeof(CTypeID1) == 12);

// Vectors die in crowds. If the cdata at `link` is dead, frees it and up to `limit` like it that follow.
int gmod_sweep_alike(global_State *g, GCRef *link, uint32_t *limit) {
  GCobj *first = gcref(*link);
  int is_alive = (first->gch.marked ^ LJ_GC_WHITES) & otherwhite(g);
  if (is_alive || first->gch.marked & LJ_GC_CDATA_FIN || cdataisv(gco2cd(first)) || g->allocf != gmod_allocate) return 0;
  CType *type = ctype_raw(ctype_ctsG(g), first->cd.ctypeid);
  if (!ctype_hassize(type->info)) return 0;
  size_t size = sizeof(GCcdata) + type->size;
  Released released = gmod_release_alike(g->allocd, first, size, (size_t)*limit + 1);
  if (!released.count) return 0;
  setgcref(*link, released.rest);
  g->gc.total -= released.count * size;
  *limit -= released.count - 1;
  return 1;
}

// ---- Vector and Angle in the interpreter
//
// The FFI's general code is slow there. These shortcuts do what triple.lua does, and return 0 for
// what they leave to it. While a trace is being recorded they leave it all, so that it is compiled.

PER_THREAD CTypeID vector_id, angle_id;

// The ctypes of Vector and Angle are the two arguments of the running function.
void gmod_set_triples(lua_State *L) {
  vector_id = *(CTypeID *)cdataptr(cdataV(L->base));
  angle_id = *(CTypeID *)cdataptr(cdataV(L->base + 1));
}

static int is_triple(CTypeID id) { return id && (id == vector_id || id == angle_id); }
static int is_recording(lua_State *L) { return L2J(L)->state != LJ_TRACE_IDLE; }

static float *triple(cTValue *value) {
  return tviscdata(value) && is_triple(cdataV(value)->ctypeid) ? cdataptr(cdataV(value)) : NULL;
}

// The field that the first two arguments name.
static float *component(lua_State *L) {
  if (L->top - L->base < 2 || !tvisstr(L->base + 1)) return NULL;
  float *all = triple(L->base);
  GCstr *key = strV(L->base + 1);
  unsigned index = (unsigned)(strdata(key)[0] - 'x');
  return all && key->len == 1 && index < 3 ? all + index : NULL;
}

static int give(lua_State *L, CTypeID id, double x, double y, double z) {
  GCcdata *result = lj_cdata_new_(L, id, 3 * sizeof(float));
  float *to = cdataptr(result);
  to[0] = x, to[1] = y, to[2] = z;
  setcdataV(L, L->top - 1, result);
  lj_gc_check(L);
  return 1;
}

int gmod_triple_get(lua_State *L) {
  float *field = component(L);
  if (!field || *field != *field) return 0;
  setnumV(L->top - 1, *field);
  return 1;
}

// This alone does more than Lua could: it takes a number in a string.
int gmod_triple_set(lua_State *L) {
  float *field = component(L);
  if (!field || L->top - L->base < 3 || !lj_strscan_numberobj(L->base + 2)) return 0;
  *field = numberVnum(L->base + 2);
  return 1;
}

int gmod_triple_new(lua_State *L) {
  cTValue *given = L->base;
  if (L->top - given != 4 || !tviscdata(given) || cdataV(given)->ctypeid != CTID_CTYPEID || is_recording(L)) return 0;
  CTypeID id = *(CTypeID *)cdataptr(cdataV(given));
  if (!is_triple(id) || !tvisnum(given + 1) || !tvisnum(given + 2) || !tvisnum(given + 3)) return 0;
  return give(L, id, numV(given + 1), numV(given + 2), numV(given + 3));
}

int gmod_triple_arith(lua_State *L, MMS operation) {
  cTValue *left = L->base, *right = L->base + 1;
  if (L->top - left < 2 || is_recording(L)) return 0;
  if (operation == MM_mul && tvisnum(left)) right = left++;
  float *a = triple(left), *b = triple(right);
  if (!a) return 0;
  CTypeID id = cdataV(left)->ctypeid;
  if (tvisnum(right)) {
    double by = numV(right);
    if (operation == MM_mul) return give(L, id, a[0] * by, a[1] * by, a[2] * by);
    if (operation == MM_div) return give(L, id, a[0] / by, a[1] / by, a[2] / by);
  } else if (b) {
    if (operation == MM_add) return give(L, id, a[0] + b[0], a[1] + b[1], a[2] + b[2]);
    if (operation == MM_sub) return give(L, id, a[0] - b[0], a[1] - b[1], a[2] - b[2]);
  }
  return 0;
}

#endif
