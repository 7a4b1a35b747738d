import type { Eventually } from "./eventually.ts";

/** A job and its progress. `succeeded` is undefined until the job has ended. */
export type Task<Job> = {
  readonly job: Job;
  succeeded: boolean | undefined;
  stage: number;
  /** How many of the tasks that this one needs have not ended. `blocked` is set once one of them has failed. */
  pending: number;
  blocked: boolean;
  dependents: (Task<Job> | (() => void))[] | undefined;
};

export type JobRunner<Job> = {
  /**
   * The tasks that a job needs at a stage, counted from 0. The next stage starts when these have succeeded. Undefined
   * means that the job can run.
   */
  needs(job: Job, stage: number): readonly Task<Job>[] | undefined;
  /** Does a job whose needs are met, and says whether it succeeded. */
  perform(job: Job): Eventually<boolean>;
};

/**
 * Jobs start a few at a time, so that what each allocates dies young. Starting all that are ready, as promises that
 * wait for one another, took twice the time and three times the memory.
 */
const JOBS_PER_TURN = 128;

/** Runs tasks that discover what they need as they go. It never recurses, however long a chain is. */
export class Scheduler<Job> {
  readonly #runner: JobRunner<Job>;
  #queue: Task<Job>[] = [];
  #next = 0;
  #isScheduled = false;
  readonly #thrown: unknown[] = [];

  constructor(runner: JobRunner<Job>) {
    this.#runner = runner;
  }

  add(job: Job): Task<Job> {
    const task = { job, succeeded: undefined, stage: 0, pending: 0, blocked: false, dependents: undefined };
    this.#enqueue(task);
    return task;
  }

  /** Whether all succeeded, once all have ended. Rejects if any job has thrown. */
  async allSucceeded(tasks: readonly Task<Job>[]): Promise<boolean> {
    for (const task of tasks) {
      if (task.succeeded === undefined) await new Promise<void>((resolve) => addDependent(task, resolve));
    }
    if (this.#thrown.length > 0) throw this.#thrown[0];
    return tasks.every(({ succeeded }) => succeeded);
  }

  #enqueue(task: Task<Job>): void {
    this.#queue.push(task);
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(this.#turn);
  }

  readonly #turn = (): void => {
    for (let started = 0, task = this.#queue[this.#next]; task; task = this.#queue[this.#next]) {
      if (started >= JOBS_PER_TURN) return void setImmediate(this.#turn);
      this.#next++;
      try {
        if (this.#advance(task)) started++;
      } catch (caught) {
        this.#crash(task, caught);
      }
    }
    [this.#queue, this.#next, this.#isScheduled] = [[], 0, false];
  };

  /** Advances a task through its stages until it must wait. Returns true if that started its job. */
  #advance(task: Task<Job>): boolean {
    while (task.pending === 0 && !task.blocked) {
      const needed = this.#runner.needs(task.job, task.stage++);
      if (!needed) {
        const result = this.#runner.perform(task.job);
        if (typeof result === "boolean") this.#end(task, result);
        else
          result.then(
            (succeeded) => this.#end(task, succeeded),
            (caught) => this.#crash(task, caught),
          );
        return true;
      }
      for (const other of needed) {
        task.blocked ||= other.succeeded === false;
        if (other.succeeded !== undefined) continue;
        task.pending++;
        addDependent(other, task);
      }
    }
    if (task.pending === 0) this.#end(task, false);
    return false;
  }

  #crash(task: Task<Job>, caught: unknown): void {
    this.#thrown.push(caught);
    this.#end(task, false);
  }

  #end(task: Task<Job>, succeeded: boolean): void {
    const { dependents = [] } = task;
    task.succeeded = succeeded;
    task.dependents = undefined;
    for (const dependent of dependents) {
      if (typeof dependent === "function") dependent();
      else {
        dependent.blocked ||= !succeeded;
        if (--dependent.pending === 0) this.#enqueue(dependent);
      }
    }
  }
}

function addDependent<Job>(task: Task<Job>, dependent: Task<Job> | (() => void)): void {
  if (task.dependents) task.dependents.push(dependent);
  else task.dependents = [dependent];
}
