/** A piece of work. `succeeded` is undefined until it has ended. */
export type Task<Job> = {
  readonly job: Job;
  succeeded: boolean | undefined;
  stage: number;
  /** How many of the tasks that it needs are still open, and whether one has failed. */
  open: number;
  blocked: boolean;
  followers: (Task<Job> | (() => void))[] | undefined;
};

export type Work<Job> = {
  /** What a job needs at each stage, from 0. A stage starts when the one before has succeeded. Undefined ends them. */
  needs(job: Job, stage: number): readonly Task<Job>[] | undefined;
  /** Does a job whose needs are met, and says whether it succeeded. */
  perform(job: Job): Promise<boolean> | boolean;
};

/**
 * Jobs start a few at a time, so that what each allocates dies young. Starting all that are ready, as promises that
 * wait for one another, took twice the time and three times the memory.
 */
const JOBS_PER_TURN = 128;

/** Runs tasks that discover what they need as they go. It never recurses, however long a chain is. */
export class Agenda<Job> {
  readonly #work: Work<Job>;
  #queue: Task<Job>[] = [];
  #next = 0;
  #isScheduled = false;
  readonly #thrown: unknown[] = [];

  constructor(work: Work<Job>) {
    this.#work = work;
  }

  add(job: Job): Task<Job> {
    const task = { job, succeeded: undefined, stage: 0, open: 0, blocked: false, followers: undefined };
    this.#enqueue(task);
    return task;
  }

  /** Whether all succeeded, once all have ended. Rejects if any job has thrown. */
  async outcome(tasks: readonly Task<Job>[]): Promise<boolean> {
    for (const task of tasks) {
      if (task.succeeded === undefined) await new Promise<void>((resolve) => follow(task, resolve));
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

  /** Takes a task as far as it can go now. True if that started its job. */
  #advance(task: Task<Job>): boolean {
    while (task.open === 0 && !task.blocked) {
      const needed = this.#work.needs(task.job, task.stage++);
      if (!needed) {
        const result = this.#work.perform(task.job);
        if (typeof result === "boolean") this.#end(task, result);
        else
          result.then(
            (succeeded) => this.#end(task, succeeded),
            (caught) => this.#crash(task, caught),
          );
        return typeof result !== "boolean";
      }
      for (const other of needed) {
        task.blocked ||= other.succeeded === false;
        if (other.succeeded !== undefined) continue;
        task.open++;
        follow(other, task);
      }
    }
    if (task.open === 0) this.#end(task, false);
    return false;
  }

  #crash(task: Task<Job>, caught: unknown): void {
    this.#thrown.push(caught);
    this.#end(task, false);
  }

  #end(task: Task<Job>, succeeded: boolean): void {
    const { followers = [] } = task;
    task.succeeded = succeeded;
    task.followers = undefined;
    for (const follower of followers) {
      if (typeof follower === "function") follower();
      else {
        follower.blocked ||= !succeeded;
        if (--follower.open === 0) this.#enqueue(follower);
      }
    }
  }
}

function follow<Job>(task: Task<Job>, follower: Task<Job> | (() => void)): void {
  if (task.followers) task.followers.push(follower);
  else task.followers = [follower];
}
