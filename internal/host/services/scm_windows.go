package services

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
)

// settleTime is how long a service may take to start or stop, as in Salt.
const settleTime = 90 * time.Second

// ControlManager is the Backend of Windows.
type ControlManager struct{}

// Forget has nothing to drop.
func (ControlManager) Forget() {}

func withManager(use func(*mgr.Mgr) error) error {
	handle, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CONNECT|windows.SC_MANAGER_ENUMERATE_SERVICE)
	if err != nil {
		return fmt.Errorf("reaching the service control manager: %w", err)
	}
	m := &mgr.Mgr{Handle: handle}
	return errors.Join(use(m), m.Disconnect())
}

// withService asks for no more access than is needed, since the system's own services grant little.
func withService(name string, access uint32, use func(*mgr.Service) error) error {
	return withManager(func(m *mgr.Mgr) error {
		wide, err := windows.UTF16PtrFromString(name)
		if err != nil {
			return err
		}
		handle, err := windows.OpenService(m.Handle, wide, access|windows.SERVICE_QUERY_STATUS|windows.SERVICE_QUERY_CONFIG)
		if err == nil {
			s := &mgr.Service{Name: name, Handle: handle}
			err = errors.Join(use(s), s.Close())
		}
		if err != nil {
			return fmt.Errorf("the service %s: %w", name, err)
		}
		return nil
	})
}

// Check implements Backend. A service is enabled if it starts by itself.
func (ControlManager) Check(_ context.Context, name string, fact Fact) (is bool, _ error) {
	err := withService(name, 0, func(s *mgr.Service) error {
		switch fact {
		case Running:
			status, err := s.Query()
			is = status.State == svc.Running || status.State == svc.StopPending
			return err
		case Enabled:
			var room struct { // 8 KB is the most that the call needs
				config windows.QUERY_SERVICE_CONFIG
				_      [8 << 10]byte
			}
			err := windows.QueryServiceConfig(s.Handle, &room.config, 8<<10, new(uint32))
			is = err == nil && room.config.StartType <= mgr.StartAutomatic
			return err
		}
		is = fact == Exists
		return nil
	})
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return false, nil
	}
	return is, err
}

// List implements Backend.
func (ControlManager) List(context.Context) (names []string, err error) {
	err = withManager(func(m *mgr.Mgr) (err error) {
		names, err = m.ListServices()
		return err
	})
	slices.Sort(names)
	return names, err
}

// Do implements Backend.
func (ControlManager) Do(ctx context.Context, a Action) error {
	switch a.Verb {
	case Start:
		return start(ctx, a.Name)
	case Stop:
		return stop(ctx, a.Name)
	case Restart, ForceReload:
		if err := stop(ctx, a.Name); err != nil {
			return err
		}
		return start(ctx, a.Name)
	case Enable:
		return setStartType(a.Name, mgr.StartAutomatic)
	case Disable:
		return setStartType(a.Name, mgr.StartDisabled)
	}
	return fmt.Errorf("there is no way to %s a service on Windows", a.Verb)
}

// start first lets a disabled service be started by hand, as Salt does.
func start(ctx context.Context, name string) error {
	return withService(name, windows.SERVICE_START, func(s *mgr.Service) error {
		err := s.Start()
		if errors.Is(err, windows.ERROR_SERVICE_DISABLED) {
			if err = setStartType(name, mgr.StartManual); err == nil {
				err = s.Start()
			}
		}
		if err != nil && !errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
			return err
		}
		return await(ctx, s, svc.Running)
	})
}

func stop(ctx context.Context, name string) error {
	return withService(name, windows.SERVICE_STOP, func(s *mgr.Service) error {
		if status, err := s.Control(svc.Stop); err != nil && status.State != svc.StopPending && !errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) {
			return err
		}
		return await(ctx, s, svc.Stopped)
	})
}

func await(ctx context.Context, s *mgr.Service, want svc.State) error {
	ctx, cancel := context.WithTimeoutCause(ctx, settleTime, fmt.Errorf("it had not finished starting or stopping after %v", settleTime))
	defer cancel()
	for {
		switch status, err := s.Query(); {
		case err != nil || status.State == want:
			return err
		case status.State == svc.Stopped:
			return fmt.Errorf("it stopped with the code %d; see the System event log", status.Win32ExitCode)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func setStartType(name string, startType uint32) error {
	return withService(name, windows.SERVICE_CHANGE_CONFIG, func(s *mgr.Service) error {
		return windows.ChangeServiceConfig(s.Handle, windows.SERVICE_NO_CHANGE, startType, windows.SERVICE_NO_CHANGE, nil, nil, nil, nil, nil, nil, nil)
	})
}
